"""The TLS key that admits a process to a Dask cluster. Dask runs any code that a connection sends it."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed.security import Security

ROLES = ("scheduler", "worker", "client")
CERTIFICATE_FILE = "certificate.pem"
KEY_FILE = "key.pem"
# Dask's own temporary certificate fails on a node whose clock is behind, and in a service after a year.
_CLOCK_ERROR = timedelta(days=2)
_LIFETIME = timedelta(days=36_500)


@dataclass(frozen=True)
class Keys:
    """A private key and its self-signed certificate, as PEM text. Every role in a cluster shares them."""

    certificate: str
    key: str = field(repr=False)

    @classmethod
    def new(cls) -> "Keys":
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "dicesim")])
        now = datetime.now(UTC)
        certificate = x509.CertificateBuilder(
            issuer_name=name,
            subject_name=name,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - _CLOCK_ERROR,
            not_valid_after=now + _LIFETIME,
        ).sign(key, hashes.SHA256())
        pem = serialization.Encoding.PEM
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return cls(certificate.public_bytes(pem).decode(), private.decode())

    def security(self, kind: type[Security] = Security) -> Security:
        """Dask's settings for a process that speaks only to other holders of this key."""
        certificates = {f"tls_{role}_cert": self.certificate for role in ROLES}
        keys = {f"tls_{role}_key": self.key for role in ROLES}
        return kind(require_encryption=True, tls_ca_file=self.certificate, **certificates, **keys)

    def save(self, folder: Path) -> None:
        """The key is written last, so a folder that has it is complete."""
        write_private(folder / CERTIFICATE_FILE, self.certificate)
        write_private(folder / KEY_FILE, self.key)


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    draft = path.with_name(f"{path.name}.part")
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
