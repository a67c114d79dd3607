"""Publishes a few address events, then a correction and a delete.

Usage: python examples/produce.py [BROKERS [TOPIC]]
"""

import json
import sys

from kafka import KafkaProducer

EVENTS: list[dict[str, str]] = [
    {"id": "order-1", "address": "Vinohradska 46, byt 3, Praha 2", "country": "CZ"},
    {"id": "order-2", "address": "Vinohradská 1200/46", "city": "Praha", "postcode": "120 00", "country": "CZ"},
    {"id": "order-3", "address": "Vinohradská 64, Praha 2", "country": "CZ"},
    {"id": "order-4", "address": "Hafenstraße 7, 20359 Hamburg", "country": "DE"},
    {"id": "order-3", "address": "Vinohradská 46, Praha 2", "country": "CZ"},
    {"id": "order-4", "op": "delete"},
]


def main(brokers: str = "127.0.0.1:19092", topic: str = "addresses") -> None:
    producer = KafkaProducer(bootstrap_servers=brokers)
    # The id as the key keeps the events of one record in order.
    sends = [producer.send(topic, key=event["id"].encode(), value=json.dumps(event).encode()) for event in EVENTS]
    for send in sends:
        send.get()
    producer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
