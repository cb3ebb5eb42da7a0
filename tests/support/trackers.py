"""Stand-ins for GitHub's and Linear's APIs, on loopback. Behind GitHub's are real git repositories.

The real `gh` talks plain HTTP to the host `github.localhost`, and here has this server for its proxy.
The proxy also answers for github.com itself, with a certificate of its own, and passes nothing on.
"""

import contextlib
import json
import re
import shlex
import ssl
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.certificates import self_signed
from support.programs import write_script
from support.repos import Repo
from support.sharing import SharesBoard, shared
from support.tools import need

HOST = "github.localhost"
TOKEN = "gho_standin"
LINEAR_KEY = "lin_api_standin0123456789"


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def nodes(items):
    return {"nodes": items}


def page(items, after, size):
    start = int(after or 0)
    info = {"hasNextPage": start + size < len(items), "endCursor": str(start + size)}
    return {"nodes": items[start : start + size], "pageInfo": info}


class Server:
    """`faults` maps an operation's name to a reply in its place, or to a function that may give one."""

    def __init__(self):
        self.calls, self.faults = Counter(), {}
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                while self.headers["Transfer-Encoding"] == "chunked":
                    content += self.rfile.read(size := int(self.rfile.readline(), 16))
                    if self.rfile.readline() and not size:
                        break
                body, path = json.loads(content or "{}"), urlsplit(self.path).path
                named = re.search(r"\b(?:query|mutation) (\w+)", body.get("query", ""))
                operation = named[1] if named else path.rpartition("/")[2]
                owner.calls[operation] += 1
                fault = owner.faults.get(operation)
                reply = fault(body) if callable(fault) else fault
                if reply == "hang up":
                    return
                status, result, *headers = reply or owner.answer(operation, path, body, self.headers)
                content = result if isinstance(result, bytes) else json.dumps(result).encode()
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(content)}
                for name, value in (usual | dict(*headers)).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def do_CONNECT(self):
                self.send_response(200)
                self.end_headers()
                with (
                    contextlib.suppress(ssl.SSLError),
                    owner.tls.wrap_socket(self.connection, server_side=True) as tunnel,
                ):
                    Handler(tunnel, self.client_address, self.server)

            do_GET = do_POST = do_PUT = serve  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def certify(self, host, file):
        """As a proxy, it then answers for that host over https, to those who trust the file."""
        self.tls.load_cert_chain(self_signed(host, file))
        return file

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Hosted:
    """A repository on the stand-in."""

    def __init__(self, bare, slug):
        self.bare, self.slug, self.url = bare, slug, f"https://{HOST}/{slug}"
        self.pulls, self.issues, self.runs, self.merges = {}, {}, [], []
        # The numbers in each stack. None is a repository that has no such feature.
        self.stacks = None
        self.rules = {
            "nameWithOwner": slug,
            "viewerPermission": "ADMIN",
            "viewerDefaultMergeMethod": "SQUASH",
            "mergeCommitAllowed": True,
            "squashMergeAllowed": True,
            "rebaseMergeAllowed": False,
        }

    def _new(self, kind, title):
        number = len(self.pulls) + len(self.issues) + 1
        common = {"number": number, "title": title, "state": "OPEN", "author": {"login": "ada"}}
        return common | {"url": f"{self.url}/{kind}/{number}", "createdAt": now(), "updatedAt": now()}

    def issue(self, title, body="", labels=(), comments=()):
        said = [{"body": text, "createdAt": now(), "author": {"login": "bob"}} for text in comments]
        issue = self._new("issues", title) | {"body": body, "comments": nodes(said), "assignees": nodes([])}
        self.issues[issue["number"]] = issue | {"labels": nodes([{"name": each} for each in labels])}
        return issue["number"]

    def pull(self, title, branch, checks=None, **fields):
        pull = self._new("pull", title) | {
            "isDraft": False,
            "additions": 84,
            "deletions": 12,
            "reviewDecision": None,
            "headRefName": branch,
            "baseRefName": "main",
            "headRepository": {"nameWithOwner": self.slug},
            "mergeable": "MERGEABLE",
            "mergeStateStatus": "CLEAN",
            "viewerCanMergeAsAdmin": False,
            "isMergeQueueEnabled": False,
        }
        self.pulls[pull["number"]] = pull | fields
        self.set_checks(pull["number"], checks)
        return pull["number"]

    def set_checks(self, number, state):
        check = {"name": "unit tests", "conclusion": state, "detailsUrl": f"{self.url}/actions/runs/1"}
        rollup = state and {"state": state, "contexts": nodes([check])}
        self.pulls[number]["commits"] = nodes([{"commit": {"statusCheckRollup": rollup}}])

    def run(self, name, branch, conclusion):
        run = {"name": name, "display_title": "Change", "head_branch": branch, "created_at": now()}
        run |= {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        self.runs.insert(0, run | {"html_url": f"{self.url}/actions/runs/{len(self.runs) + 1}"})

    def pull_nodes(self):
        """Newest first. A branch that was never pushed is at the head of `main`."""
        listed = self.bare.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        heads = dict(line.split() for line in listed.split("\n") if line)
        pulls = reversed(self.pulls.values())
        return [{"headRefOid": heads.get(each["headRefName"], heads.get("main"))} | each for each in pulls]

    def merge(self, number, body):
        """As GitHub does for an administrator, it lets protection pass."""
        pull = next(each for each in self.pull_nodes() if each["number"] == number)
        if body.get("sha", pull["headRefOid"]) != pull["headRefOid"]:
            return 409, {"message": "Head branch was modified. Review and try the merge again."}
        self.bare.git("update-ref", "refs/heads/main", pull["headRefOid"])
        self.pulls[number]["state"] = "MERGED"
        self.merges.append((number, body["merge_method"]))
        return 200, {"merged": True, "sha": pull["headRefOid"], "message": "Merged"}


class GitHub(Server):
    PAGE = 5

    def __init__(self, board):
        """Puts `gh` on the board's PATH, signed in."""
        super().__init__()
        self.repositories, self._root = {}, board.root / f"github-{time.monotonic_ns()}"
        self.program = board.home / "bin" / "gh"
        self.hosts = board.home / ".config" / "gh" / "hosts.yml"
        self.hosts.parent.mkdir(parents=True, exist_ok=True)
        roots = shlex.quote(str(self.certify("api.github.com", self.hosts.with_name("stand-in.pem"))))
        variables = f"HTTP_PROXY={self.url} HTTPS_PROXY={self.url} SSL_CERT_FILE={roots} DO_NOT_TRACK=1"
        write_script(self.program, f'{variables} exec {shlex.quote(str(need("gh")))} "$@"')
        self.hosts.write_text(
            "".join(f"{each}:\n  user: ada\n  oauth_token: {TOKEN}\n" for each in (HOST, "github.com"))
        )
        self.hosts.with_name("config.yml").write_text('version: "1"\n')
        if str(self.program.parent) not in board.env["PATH"]:
            board.env["PATH"] = f"{self.program.parent}:{board.env['PATH']}"

    def host(self, clone, slug):
        """Makes it the `origin` of a repository."""
        hosted = self.repositories[slug] = Hosted(Repo.create(self._root / slug, None, "--bare"), slug)
        clone.git("remote", "add", "origin", f"http://{HOST}/{slug}.git")
        clone.git("config", "remote.origin.pushurl", str(hosted.bare.path))
        clone.git("config", "http.proxy", self.url)
        if clone.branches() != [""]:
            clone.git("push", "--quiet", "origin", "main")
        return hosted

    def rename(self, old, new):
        """The old name goes on working for git and GraphQL, and REST redirects it."""
        hosted = self.repositories[new] = self.repositories[old]
        hosted.slug = hosted.rules["nameWithOwner"] = new
        hosted.url = f"https://{HOST}/{new}"

    def answer(self, operation, path, body, headers):
        if found := re.fullmatch(r"/(.+)\.git/(.+)", path):
            bare = self.repositories[found[1]].bare
            bare.git("update-server-info")
            file = bare.path / found[2]
            return (200, file.read_bytes(), {"Content-Type": "text/plain"}) if file.is_file() else (404, b"")
        if headers["Authorization"] != f"token {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if path == "/graphql":
            return 200, self.graphql(operation, body["variables"])
        slug, rest = re.fullmatch(r"/repos/([^/]+/[^/]+)/(.+)", path).groups()
        if (hosted := self.repositories.get(slug)) is None:
            return 404, {"message": "Not Found"}
        if slug != hosted.slug:
            moved = {"Location": f"http://api.{HOST}/repos/{hosted.slug}/{rest}"}
            return 307 if body else 301, {"message": "Moved Permanently"}, moved
        if rest == "stacks":
            if hosted.stacks is None:
                return 404, {"message": "Not Found"}
            return 200, [{"pull_requests": [{"number": n} for n in each]} for each in hosted.stacks]
        if rest == "actions/runs":
            return 200, {"total_count": len(hosted.runs), "workflow_runs": hosted.runs}
        return hosted.merge(int(re.fullmatch(r"pulls/(\d+)/merge", rest)[1]), body)

    def graphql(self, operation, given):
        slug = (
            given["input"]["repositoryId"]
            if "input" in given
            else f"{given['owner']}/{given.get('name') or given['repo']}"
        )
        if (hosted := self.repositories.get(slug)) is None:
            message = f"Could not resolve to a Repository with the name '{slug}'."
            return {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": message}]}
        pulls = hosted.pull_nodes()
        match operation:
            case "Pulls":
                found = {
                    "open": page(
                        [each for each in pulls if each["state"] == "OPEN"], given["after"], self.PAGE
                    )
                }
                found |= {"ended": nodes([each for each in pulls if each["state"] != "OPEN"])}
            case "OnePull":
                found = {
                    "pullRequest": next((each for each in pulls if each["number"] == given["number"]), None)
                }
            case "Issues":
                found = {"issues": page([*reversed(hosted.issues.values())], given["after"], self.PAGE)}
            case "OneIssue":
                found = {"issue": hosted.issues.get(given["number"])}
            # The rest is what `gh pr create` asks.
            case "RepositoryInfo":
                owner, name = slug.split("/")
                found = {
                    "id": slug,
                    "name": name,
                    "owner": {"login": owner},
                    "defaultBranchRef": {"name": "main"},
                }
            case "PullRequestForBranch":
                found = {"pullRequests": nodes([])}
            case "PullRequestCreate":
                number = hosted.pull(given["input"]["title"], given["input"]["headRefName"], "PENDING")
                return {
                    "data": {
                        "createPullRequest": {"pullRequest": {"id": "1", "url": hosted.pulls[number]["url"]}}
                    }
                }
        return {"data": {"repository": hosted.rules | found}}


class Linear(Server):
    def __init__(self):
        super().__init__()
        self.tickets = []

    def ticket(self, identifier, title, description=None, state="unstarted"):
        self.tickets.append(
            {
                "identifier": identifier,
                "title": title,
                "description": description,
                "updatedAt": now(),
                "url": f"https://linear.app/acme/issue/{identifier}/title",
                "labels": nodes([]),
                "state": {"name": "Todo", "type": state},
                "priority": 2,
                "priorityLabel": "High",
                "branchName": f"ada/{identifier.lower()}-title",
                "assignee": {"name": "Ada"},
                "creator": None,
                "comments": nodes([]),
            }
        )

    def answer(self, operation, path, body, headers):
        if (key := headers["Authorization"]) != LINEAR_KEY:
            fault = {"message": f"Not authenticated: {key}", "extensions": {"code": "AUTHENTICATION_ERROR"}}
            return 400, {"errors": [fault]}
        given = body["variables"]
        if operation == "Viewer":
            return 200, {"data": {"viewer": {"name": "Ada"}, "organization": {"name": "Acme"}}}
        if operation == "Tickets":
            ended, team = given["filter"]["state"]["type"]["nin"], given["filter"].get("team")
            prefix = f"{team['key']['eq']}-" if team else ""
            found = [
                t
                for t in self.tickets
                if t["state"]["type"] not in ended and t["identifier"].startswith(prefix)
            ]
            return 200, {"data": {"issues": page(found, given["after"], 2)}}
        if found := next((each for each in self.tickets if each["identifier"] == given["id"]), None):
            return 200, {"data": {"issue": found}}
        return 200, {"data": None, "errors": [{"message": "Entity not found: Issue"}]}


class SharesGitHub(SharesBoard):
    @shared
    def github(board):
        with GitHub(board) as server:
            yield server
