"""`hook` and `mcp`."""

from argparse import Namespace

from memkit.cli.output import tell
from memkit.integrations.hooks.settings import install_hooks, settings_path


def hook(arguments: Namespace) -> None:
    path = settings_path(arguments.settings)
    install = arguments.action == "install"
    done = f"{'Installed the hooks in' if install else 'Removed the hooks from'} {path}."
    tell(done if install_hooks(path, remove=not install) else f"{path} is already so.")


def mcp(arguments: Namespace) -> None:
    # Both bring in pandas, which `hook` does without.
    from memkit.cli.arguments import whole_memory_of
    from memkit.integrations.mcp_server import serve

    serve(whole_memory_of(arguments, may_be_empty=True), arguments.include_private, arguments.read_only)
