"""A company's network: a private certificate authority, and proxies that alone can reach the company's hosts."""

import base64
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# No resolver knows it, so only a proxy here can reach it.
HOST = "skills.office.test"
LOGIN = "ana:pr0xy-pass"


def _certificate(name, key, issuer, issuers_key, extension):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    today = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        named(issuer),
        named(name),
        key.public_key(),
        x509.random_serial_number(),
        today - timedelta(1),
        today + timedelta(1),
    )
    signed = builder.add_extension(extension, critical=False).sign(issuers_key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


def make_certificates(folder, name=HOST):
    """Returns the authority's file, and a context that serves that name with a certificate from it."""
    authority, host = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    root = _certificate("Office", authority, "Office", authority, x509.BasicConstraints(True, None))
    leaf = _certificate(name, host, "Office", authority, x509.SubjectAlternativeName([x509.DNSName(name)]))
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "office.pem").write_bytes(root)
    (folder / "host.pem").write_bytes(leaf + host.private_bytes(*form))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "host.pem")
    return folder / "office.pem", context


class _Proxy(StreamRequestHandler):
    """HTTP with a password, or SOCKS 5. Whatever is asked for, it connects only to the one port on loopback."""

    rbufsize = 0

    def handle(self):
        with suppress(OSError, ValueError):
            if self.connection.recv(1, socket.MSG_PEEK) == b"\x05":
                self._socks()
            else:
                self._http()

    def _socks(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        host = self.rfile.read(self.rfile.read(5)[4]).decode()
        port = int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        self._pass_on(host, is_secure=port == 443)

    def _http(self):
        head = b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b""))
        method, target, _ = head.decode().split(maxsplit=2)
        if base64.b64encode(LOGIN.encode()) not in head:
            self.server.hosts.append(target)
            self.wfile.write(b"HTTP/1.1 407 Sign in\r\nProxy-Authenticate: Basic\r\nConnection: close\r\n\r\n")
        elif method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            self._pass_on(target.partition(":")[0], is_secure=True)
        else:
            url = urlsplit(target)
            start = head.replace(f"{url.scheme}://{url.netloc}".encode(), b"", 1) + b"Connection: close\r\n\r\n"
            self._pass_on(url.hostname, is_secure=False, start=start)

    def _pass_on(self, host, *, is_secure, start=b""):
        self.server.hosts.append(host)
        if host != HOST:
            return
        near = self.server.context.wrap_socket(self.connection, server_side=True) if is_secure else self.connection
        with near, socket.create_connection(("127.0.0.1", self.server.port_behind)) as far:
            far.sendall(start)
            while True:
                is_buffered = is_secure and near.pending()
                sender = near if is_buffered else select.select([near, far], [], [])[0][0]
                if not (data := sender.recv(2**16)):
                    return
                (far if sender is near else near).sendall(data)


@contextmanager
def office(folder, behind):
    """HOST is then the loopback server at the URL `behind`, with or without TLS. `hosts` lists what was asked for."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Proxy) as proxy:
        proxy.daemon_threads = True
        proxy.hosts = []
        proxy.port_behind = urlsplit(behind).port
        proxy.authority, proxy.context = make_certificates(folder)
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        proxy.url = f"http://{LOGIN}@{proxy.address}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()
