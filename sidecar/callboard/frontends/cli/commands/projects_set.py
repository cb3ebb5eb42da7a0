from callboard.frontends.cli.commands.projects_show import show as show
