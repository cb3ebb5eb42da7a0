from callboard.frontends.cli.commands.hosts_ls import show as show
