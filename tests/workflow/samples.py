"""A small file of each kind that holds tasks."""

HUMAN = """\
task_id\thash\tname\tstatus\texit\tduration\trealtime\tpeak_rss\twchar
1\tab/123456\tCAE:MESH (door (left))\tCOMPLETED\t0\t2h\t1h 2m 3s\t1.5 GB\t20 MB
2\tcd/234567\tCAE:SOLVE (Tür)\tCACHED\t0\t1s\t219ms\t-\t0
3\tef/345678\tCAE:SOLVE (2)\tFAILED\t137\t1m\t58.5s\t-\t-
4\t01/456789\tCAE:SOLVE (3)\tABORTED\t-\t-\t-\t-\t-
5\t23/567890\tCAE:SOLVE (4)\tCACHED\t143\t1d\t1d\t2 GB\t1 KB
"""
RAW = """\
hash\tprocess\tstatus\texit\tcpus\tmemory\thostname\trealtime\tpeak_rss\twrite_bytes\tmodel
ab/123456\tSOLVE\tCOMPLETED\t0\t4.0\t8589934592\tn17\t90500\t1048576.0\t4096\tdoor
"""
PLAIN = """\
s\th:m:s\tmax_rss\tmax_vms\tio_out
12.5\t0:00:12\t100.50\t200\t3.00
0.1\t0:00:00\tNA\tNA\tNA
"""
EXTENDED = {
    "s": 12.5,
    "max_rss": 100.5,
    "io_out": 3,
    "rule_name": "solve",
    "wildcards": {"Model": "door"},
    "params": {"steps": 20, "mesh": ["a", "b"]},
    "threads": 2,
    "input_size_mb": {"a.inp": 1.5, "b.inp": 0.5},
}
EXTENDED_TSV = "\t".join(EXTENDED) + "\n" + "\t".join(map(str, EXTENDED.values())) + "\n"
TABLE = "process,runtime_s,memory_bytes,read_bytes,elements\nsolve,2h,3GB,77,1000\nsolve,,,,2000\n"
