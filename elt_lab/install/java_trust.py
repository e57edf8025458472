"""`python java_trust.py BUNDLE STORE`, in the stack: rewrites PEM certificates as a Java trust store."""

import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12
from cryptography.x509 import load_pem_x509_certificates

bundle, store = map(Path, sys.argv[1:])
certificates = [
    pkcs12.PKCS12Certificate(each, None) for each in load_pem_x509_certificates(bundle.read_bytes())
]
store.write_bytes(pkcs12.serialize_java_truststore(certificates, NoEncryption()))
