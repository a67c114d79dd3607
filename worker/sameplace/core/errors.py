"""The errors that callers are meant to tell apart. No message holds address text or a secret."""


class SameplaceError(Exception):
    """A fault in the input, the settings or the surroundings, with a one-line message for the user."""


class StoreUnavailable(SameplaceError):
    """The store is down, busy or full. The same call may be tried again; it may already have been committed."""


class NeedsRecovery(StoreUnavailable):
    """The store may have lost published answers. Changes wait until a worker has replayed the output topic."""


class RegisterLost(StoreUnavailable):
    """The store lacks the register that its answers were given under. Addresses wait until it is back."""


class StoreRefused(SameplaceError):
    """The store cannot be used as it is: another format, method or topic, outdated keys, or lost data."""


class ShardLost(StoreRefused):
    """A node of a Redis Cluster has lost more than the others can undo, so the store must be filled anew."""


class NotFound(SameplaceError):
    """No cluster, unit or record has this id."""


class StaleDecision(SameplaceError):
    """Another decision has changed what this one was made on. Nothing was changed."""


class StreamError(SameplaceError):
    """Something about Kafka that no retry will mend."""


class KafkaUnavailable(SameplaceError):
    """No broker answered, or the clients must connect anew. A worker tries again; a command gives up."""


class Conflict(Exception):
    """Something that a commit had read was changed by another process, so nothing was written."""
