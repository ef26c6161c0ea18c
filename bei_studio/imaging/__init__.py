"""What all picture work shares: boxes, masks, pixel conventions, resampling, kernels and progress."""
