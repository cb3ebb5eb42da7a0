from callboard.frontends.cli.commands.start import show as show
