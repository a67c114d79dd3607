from tests.support.checker import check
from tests.support.cluster_fault_run import SHORT_FAULTS, run_on_cluster
from tests.support.workload import workload


def test_a_short_fault_run_on_a_cluster_breaks_no_guarantee(brokers, tmp_path):
    evidence, outcomes = run_on_cluster(tmp_path, brokers, workload(2800, seed=1), SHORT_FAULTS, seed=1, primaries=3)
    assert check(evidence).faults == []
    assert outcomes["stepped_back"] and outcomes["refilled"]
