"""A real nginx on loopback, set up as the admin's guide says."""

import subprocess
from contextlib import contextmanager

from tests import needs
from tests.docs.pages import ROOT, blocks

LOGIN = {"username": "analyst", "password": "for this test"}
# One process, so that it keeps the test's user, who alone can open the folder.
AROUND = """daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_folders}
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""
BUFFERED = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx_before(app, port, folder):
    """Only the app's address and the place of the passwords differ from the guide's."""
    program = needs.program("nginx")
    [location] = [text for kind, text in blocks(ROOT / "docs" / "admin.md") if kind == "nginx"]
    assert "http://127.0.0.1:8501" in location
    location = location.replace("http://127.0.0.1:8501", app).replace("/etc/nginx", str(folder))
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in BUFFERED)
    config = AROUND.format(temporary_folders=folders, port=port, location=location)
    (folder / "nginx.conf").write_text(config)
    (folder / "hierrun.htpasswd").write_text("{username}:{{PLAIN}}{password}\n".format(**LOGIN))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            yield nginx
        finally:
            nginx.terminate()
