import io
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from services.data.download import download, is_public, load_url, parse_url
from services.errors import InputError
from services.generators import finish
from services.store.events import FileAdded, last_of
from tests.support.cells import do, value

CSV = b"n\n1\n2\n"


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append((path, self.headers["Host"]))
        status, headers, body = {
            "/sales%20q1.csv": (200, {}, CSV),
            "/export": (200, {"Content-Disposition": 'attachment; filename="named.csv"'}, CSV),
            "/moved": (302, {"Location": "/export"}, b""),
            "/loop": (302, {"Location": "/loop"}, b""),
            "/declared": (200, {"Content-Length": str(2 << 20)}, b""),
            "/endless": (200, {}, bytes(2 << 20)),
            "/cut": (200, {"Content-Length": "100"}, CSV),
        }.get(path, (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(url, allowed=None):
    target = io.BytesIO()
    return finish(download(url, target, threading.Event(), limit_mb=1, allowed=allowed)), target.getvalue()


def test_a_url_is_loaded_and_its_secrets_stay_out_of_the_log(session, site):
    do(
        session,
        partial(load_url, session, site.url.replace("//", "//ann:secret@") + "/sales q1.csv?token=secret"),
    )
    added = last_of(session.log.line, FileAdded).body
    assert (added.name, added.credit) == ("sales q1.csv", f"Downloaded from {site.url}/sales%20q1.csv")
    assert value(session, "print(df.n.sum())") == "3"


def test_redirects_are_followed_and_the_server_may_name_the_file(site):
    assert fetch(site.url + "/moved") == ("named.csv", CSV)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/gone", "404"), ("/loop", "redirects more than"), ("/declared", "limit of 1 MB"), ("/endless", "limit of 1 MB"), ("/cut", "failed")],
)  # fmt: skip
def test_a_download_that_goes_wrong_says_why(site, path, cause):
    with pytest.raises(InputError, match=cause):
        fetch(site.url + path)


@pytest.mark.parametrize("text", ["", "file:///sales.csv", "ftp://example.com/a.csv", "two words", "http://"])
def test_only_web_addresses_are_taken(text):
    with pytest.raises(InputError, match="not a web address"):
        parse_url(text)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_a_team_never_reaches_a_private_address(site, host):
    with pytest.raises(InputError, match="private address"):
        fetch(f"http://{host}:{site.server_port}/export", is_public)
    assert site.asked == []


def test_each_hop_is_checked(site):
    answers = iter([True, False])
    with pytest.raises(InputError, match="private address"):
        fetch(site.url + "/moved", lambda address: next(answers))
    assert [path for path, _ in site.asked] == ["/moved"]


def test_a_pinned_request_still_names_its_host(site):
    host = f"localhost:{site.server_port}"
    assert fetch(f"http://{host}/export", lambda address: True) == ("named.csv", CSV)
    assert site.asked == [("/export", host)]


def test_which_addresses_are_public():
    private = "10.0.0.1 172.16.0.1 192.168.1.1 127.0.0.2 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
