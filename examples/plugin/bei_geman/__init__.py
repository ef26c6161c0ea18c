from bei_studio.priors import FINENESS, Prior, Setting

KNEE = Setting("knee", "Knee", "Differences above it count as edges", 0.001, 1)
PRIOR = Prior("geman", "Geman-McClure", "Very crisp edges. Slow.", "bei_geman.model:GemanMcClure", (KNEE, FINENESS))
