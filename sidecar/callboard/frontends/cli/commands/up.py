from callboard.frontends.cli.commands.status import show as show
