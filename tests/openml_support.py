"""OpenML's recorded replies on a loopback server, with every address in them rewritten to it."""

import gzip
import re
from urllib.parse import urlsplit

_ADDRESS = rb"https?:(?:\\?/){2}[\w.]*(?:openml\.org|tue\.nl)(?:\\?/)*"


def suite_reply(*tasks):
    listed = "".join(f"<oml:task_id>{task}</oml:task_id>" for task in tasks)
    return f'<oml:study xmlns:oml="http://openml.org/openml"><oml:tasks>{listed}</oml:tasks></oml:study>'.encode()


def serve_recorded(server, folder):
    """Put every recorded task, data set and suite of `folder` on `server`."""

    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    def publish(call, reply, linked=None):
        page = re.sub(_ADDRESS, server.address.encode() + b"/", content(reply))
        server.pages[f"/api/v1/{'xml' if reply.suffix == '.xml' else 'json'}/{call}"] = page
        if linked:
            address = re.search(rb'(?:[:_]url>|"url": ?")([^<"]+)', page)[1].decode().replace("\\", "")
            server.pages[urlsplit(address).path] = content(linked)

    for task in folder.glob("task_*"):
        publish(task.name.replace("_", "/"), task / "task.xml", task / "datasplits.arff")
    for data in folder.glob("data_*"):
        number, [arff] = data.name.removeprefix("data_"), data.glob("*.arff*")
        for reply in (*data.glob("description.xml"), *data.glob("api-v1-jd-*")):
            publish(f"data/{number}", reply, arff)
        for reply in (*data.glob("features.xml"), *data.glob("api-v1-jdf-*")):
            publish(f"data/features/{number}", reply)
    publish("study/146", folder / "suite_146.xml")
