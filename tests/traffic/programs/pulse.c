/* Usage: pulse CYCLES PERIOD_MS. Each cycle talks for its first third, and then sleeps.
 * Cycles keep to the clock, so the period and the bytes are the same on a loaded machine. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MESSAGES = 8, MESSAGE_BYTES = 2000 };
static char out[MESSAGE_BYTES], in[MESSAGE_BYTES];

int main(int argc, char **argv) {
    int rank, size, level;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int cycles = atoi(argv[1]);
    double period_s = atoi(argv[2]) / 1000.0;

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int cycle = 0; cycle < cycles; cycle++) {
        MPI_Request sends[MESSAGES];
        for (int i = 0; i < MESSAGES; i++) {
            double wait_s = start + period_s * (cycle + i / (3.0 * MESSAGES)) - MPI_Wtime();
            if (wait_s > 0) usleep(wait_s * 1e6);
            MPI_Isend(out, MESSAGE_BYTES, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD, &sends[i]);
        }
        for (int i = 0; i < MESSAGES; i++)
            MPI_Recv(in, MESSAGE_BYTES, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    }
    /* Collectives count too. */
    MPI_Bcast(out, MESSAGE_BYTES, MPI_CHAR, 0, MPI_COMM_WORLD);

    MPI_Query_thread(&level);
    if (rank == 0) printf("done at thread level %d\n", level);
    MPI_Finalize();
    return 0;
}
