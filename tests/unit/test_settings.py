import pytest

from swarmscope import Settings, load_settings
from swarmscope.calibration.tuning import SENSITIVITIES
from swarmscope.schemas.errors import SettingsError


def test_flags_beat_variables_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "s.toml"
    config.write_text("broker = 'file:1'\n[coherence]\nwindow = 5\nmin_readings = 6\nbaseline_readings = 7\n")
    monkeypatch.setenv("SWARMSCOPE_COHERENCE__WINDOW", "9")
    monkeypatch.setenv("SWARMSCOPE_COHERENCE__MIN_READINGS", "2")
    monkeypatch.setenv("SWARMSCOPE_KAFKA__INPUT_TOPICS", "a,b")
    settings = load_settings(config, {"coherence": {"window": 11}})
    coherence = settings.coherence
    assert (coherence.window, coherence.min_readings, coherence.baseline_readings) == (11, 2, 7)
    assert (settings.broker, settings.kafka.input_topics) == ("file:1", ["a", "b"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"coherence": {"windw": 3}}, "coherence.windw: no such setting"),
        ({"coherence": {"window": 2}}, "coherence.window"),
        ({"coherence": {"investigate_drop": 0.5}}, "must not exceed"),
        ({"broker": "kafka"}, "HOST:PORT"),
        ({"kafka": {"sasl_password": "hunter2"}}, "go together"),
        ({"input": {"fields": {"sender": "agent"}}}, "not an event field"),
    ],
)
def test_a_wrong_setting_is_named(changes, cause):
    with pytest.raises(SettingsError, match=cause) as error:
        Settings().changed(changes)
    assert "hunter2" not in str(error.value)


def test_calibrate_knows_the_defaults():
    assert Settings().changed(SENSITIVITIES["default"]).model_dump() == Settings().model_dump()
