"""Everything that touches Kafka: the worker, its recovery, and the command-line clients."""
