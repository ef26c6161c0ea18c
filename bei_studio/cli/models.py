"""The `models` command."""

from argparse import Namespace

from bei_studio.pipeline.added import add_model, added_models, remove_model


def models(args: Namespace) -> int:
    for name in args.remove:
        remove_model(name)
    for path in args.add:
        model = add_model(path)
        print(f"{model.path.name}: {model.network}")
    if not args.add and not args.remove:
        for model in added_models():
            print(model.digest, model.name)
    return 0
