import shutil
import subprocess

import pytest
from support.bus import Bus, by_id
from support.commands import write_events
from support.traffic import mixed_stream

from swarmscope.devbroker.broker import free_port


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_with_sasl(own_broker, tmp_path, watch):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "cert.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (tmp_path / "both.pem").write_text(key.read_text() + certificate.read_text())
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    broker = own_broker(
        **{
            "listeners": f"PLAINTEXT://{{address}},CONTROLLER://{{controller}},SASL_SSL://127.0.0.1:{port}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{module} required user_monitor="right";',
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(tmp_path / "both.pem"),
        }
    )
    login = {"ca_file": certificate, "sasl_mechanism": "PLAIN", "sasl_username": "monitor", "sasl_password": "right"}
    events = mixed_stream(["one"])
    path = write_events(tmp_path / "events.jsonl", events)
    with Bus(f"127.0.0.1:{port}", "secure", tmp_path, {"bootstrap.servers": broker.address}, **login) as bus:
        bus.worker()
        bus.run("publish", path)
        bus.drain()
        assert by_id(bus.read()) == by_id(watch(events))
        wrong = ["--set", "kafka.sasl_password=wrong", "--set", "kafka.connect_seconds=2"]
        refused = bus.run("publish", path, *wrong, check=False)
        assert (refused.returncode, "SASL" in refused.stderr, "wrong" in refused.stderr) == (1, True, False)
    broker.stop()
