import json

import pandas as pd
import pytest

import sameplace
from sameplace.core.centres import centre_of
from sameplace.core.events import decode_event, source_of
from sameplace.core.field_names import point_columns
from sameplace.core.points import distance, least_distance, point_of
from sameplace.kafka.messages.field_map import FieldMap

MUNICH, HAMBURG = (48.1374, 11.5755), (53.5503, 9.992)
LINE = "Marienplatz 8, München"


@pytest.mark.parametrize(
    ("lat", "lon", "point"),
    [
        (48.1374, 11.5755, MUNICH),
        ("48,1374", " 11,5755 ", MUNICH),
        ("33.86° S", "70.1W", (-33.86, -70.1)),
        ("51.4778", "-1.5e-03", (51.4778, -0.0015)),
        ("4.81374E+01", "１１．５７５５", MUNICH),
        (0, 0, None),
        (48.1, 0, None),
        (1, 1, None),
        (91, 11, None),
        (48, 181, None),
        (48.1, None, None),
        ("48.137.4", "11.5", None),
        ("11.5 E", "48.1 N", None),
        (float("nan"), 11.5, None),
    ],
)
def test_degrees_are_read(lat, lon, point):
    assert point_of(lat, lon) == point


def test_distance():
    assert distance(MUNICH, HAMBURG) == pytest.approx(612_000, rel=0.002)
    assert distance((10, 179.9999), (10, -179.9999)) == pytest.approx(22, abs=1)
    assert least_distance(MUNICH, MUNICH[::-1]) == 0


def test_a_minority_cannot_move_the_centre():
    near = [(48.1374, 11.5755), (48.1375, 11.5756), (48.1376, 11.5754)]
    assert centre_of([HAMBURG, *near, MUNICH[::-1]]) in near


@pytest.mark.parametrize(("point", "country"), [(MUNICH, "DE"), ((39.16, -75.52), "US"), ((-23.55, -46.63), "BR")])
def test_a_swapped_point_is_no_centre_while_there_is_another(point, country):
    swapped = point[::-1]
    for points in ([swapped, point], [point, swapped], [swapped, swapped, point]):
        assert centre_of(points, country) == point


@pytest.mark.parametrize("junk", ["unknown", [1], {"deg": 48}, True, 1e300, "x" * 5000, 0])
def test_an_event_with_junk_for_coordinates_is_placed(junk):
    with sameplace.open_store() as places:
        answer = places.assign({"address": LINE, "lat": junk, "lon": 11.5})
    assert "no usable point" in answer.reason
    event = decode_event(json.dumps({"address": LINE, "lat": junk, "lon": 11.5}).encode(), "1")
    assert source_of(event).point is None


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["Address", "Latitude", "Longitude"], ["Latitude", "Longitude"]),
        (["Address", "GPS lat (deg)", "GPS lng (deg)"], ["GPS lat (deg)", "GPS lng (deg)"]),
        (["Shipping address", "lat", "lon"], ["lat", "lon"]),
        (["pickup_address", "drop_address", "drop_lat", "pickup_lat", "pickup_lon"], ["pickup_lat", "pickup_lon"]),
        (["pickup_address", "drop_address", "lat", "lon"], []),
        (["address", "driver_lat", "driver_lon"], []),
        (["address", "Latitude", "GPS lat"], []),
    ],
)
def test_columns_of_coordinates_are_those_of_the_address(header, names):
    assert [header[i] for i in point_columns(header, header[0]).values()] == names


def test_events_and_mappings_carry_the_point():
    def point(message, **paths):
        raw = json.dumps(message).encode()
        return source_of(decode_event(FieldMap(paths).apply(raw) if paths else raw, "1")).point

    assert point({"address": LINE, "lat": 48.1374, "lon": 11.5755}) == MUNICH
    assert point({"address": LINE, "latitude": "48,1374", "lng": 11.5755}) == MUNICH
    assert point({"text": LINE, "lat": 48.1374, "lon": 11.5755}, address="text") == MUNICH
    assert point({"to": {"line": LINE, "lat": 48.1374, "lon": 11.5755}}, address="to.line") == MUNICH
    assert point({"to": {"line": LINE}, "lat": 48.1374, "lon": 11.5755}, address="to.line") is None
    assert point({"address": LINE, "at": [11.5755, 48.1374]}, lat="at.1", lon="at.0") == MUNICH


def test_a_table_that_was_stored_without_its_coordinates_can_be_run_again():
    frame = pd.DataFrame({"address": [LINE], "Latitude": ["48,1374"], "Longitude": [11.5755]})
    with sameplace.open_store() as places:
        first = places.cluster(frame[["address"]])
        assert list(places.cluster(frame)["cluster_id"]) == list(first["cluster_id"])
        assert places.stats().records == 1
