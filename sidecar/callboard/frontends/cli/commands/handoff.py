from callboard.frontends.cli.commands import start

add_options, run, show = start.add_options, start.run, start.show
