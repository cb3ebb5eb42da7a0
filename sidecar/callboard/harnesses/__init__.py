"""A folder for each harness. Nothing outside its folder names one.

A folder holds `harness.toml`, in the format that users write in `config.toml`, and may define a subclass of
`base.Harness` as `HARNESS` for what data can't say.
"""
