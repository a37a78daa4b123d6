"""The API server's store, which can be taken back to an earlier state."""

from base64 import b64decode, b64encode

import httpx

from tests.support.processes import PATIENCE, Server, free_ports

EVERYTHING = {"key": b64encode(b"/registry/").decode(), "range_end": b64encode(b"/registry0").decode()}

# What the API server writes for itself, at times of its own choosing.
HOUSEKEEPING = (
    b"/registry/apiregistration.k8s.io/",
    b"/registry/configmaps/kube-system/extension-apiserver-authentication",
    b"/registry/configmaps/kube-system/kube-apiserver-",
    b"/registry/flowschemas/",
    b"/registry/leases/kube-system/apiserver-",
    b"/registry/prioritylevelconfigurations/",
    b"/registry/ranges/",
    b"/registry/servicecidrs/",
)


def answers(client, path):
    """Whether a GET of `path` succeeds yet."""
    try:
        return client.get(path, timeout=10).is_success
    except httpx.TransportError:
        return False


class Etcd(Server):
    def __init__(self, folder):
        self.url, peer = (f"http://127.0.0.1:{port}" for port in free_ports(2))
        flags = {
            "data-dir": folder / f"etcd-{httpx.URL(self.url).port}",
            "unsafe-no-fsync": "true",
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        super().__init__("etcd", [f"--{flag}={value}" for flag, value in flags.items()], folder)
        self._client = httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE, verify=False)
        self._saved = {}

    def wait_until_ready(self):
        self.wait_for(lambda: answers(self._client, "/health"), "etcd was healthy")

    def save(self):
        """Remember the present state, for `restore`."""
        keys = self._keys()  # and then the values one by one, as large CRDs together exceed one reply
        self._saved = {key: entry for key in keys for entry in self._call("range", key=key).get("kvs", ())}

    def restore(self):
        """Undo every write since `save`, and return whether something that was saved had to be put back.

        Writing to the store is immediate, and needs no controller to clear finalizers or empty a namespace.
        The API server's caches follow through their watches.
        """
        present = self._keys()
        for key in present.keys() - self._saved.keys():
            self._call("deleterange", key=key)
        changed = [
            entry
            for key, entry in self._saved.items()
            if present.get(key, {}).get("mod_revision") != entry["mod_revision"]
        ]
        for entry in changed:
            entry["mod_revision"] = self._call("put", key=entry["key"], value=entry["value"])["header"]["revision"]
        return bool(changed)

    def stop(self):
        self._client.close()
        super().stop()

    def _keys(self):
        entries = self._call("range", keys_only=True, **EVERYTHING)["kvs"]
        return {entry["key"]: entry for entry in entries if not b64decode(entry["key"]).startswith(HOUSEKEEPING)}

    def _call(self, method, **request):
        return self._client.post(f"/v3/kv/{method}", json=request).raise_for_status().json()
