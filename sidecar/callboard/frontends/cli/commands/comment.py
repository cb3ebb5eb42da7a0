from callboard.frontends.cli.output import delivery

show = delivery
