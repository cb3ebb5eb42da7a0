from typing import Annotated

from callboard.calls.params import Environment, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.personas.file import Persona


class PersonasParams(Params, kw_only=True):
    name: Annotated[
        str | None, about("Just this one, or a persona's file.", positional=True), ParamRole.PERSONA
    ] = None
    cwd: Annotated[
        str,
        about("The folder whose project may add its own.", fill="folder", metavar="FOLDER"),
        ParamRole.FOLDER,
    ]
    env: Environment


class PersonasResult(Wire, kw_only=True):
    personas: list[Persona]
    errors: Annotated[list[str], about("Each names a file, a line and a key.")]


@Verb("personas", "anyone", Group.SETUP, changes=False)
async def personas(call: Call, params: PersonasParams) -> PersonasResult:
    """List the personas that `start --persona` takes."""
    library = call.parts.personas
    call.reach.require_folder(params.cwd)
    if params.name is None:
        found, errors = await library.all(params.cwd, params.env)
        return PersonasResult(personas=found, errors=errors)
    persona = await library.find(params.name, params.cwd, params.env, any_file=call.caller.is_person)
    return PersonasResult(personas=[persona], errors=[])
