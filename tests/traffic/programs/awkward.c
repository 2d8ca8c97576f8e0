/* Two ranks make the calls that Open MPI's osc and coll monitoring layers crash on, and swap
 * 50,000 bytes. MPI is started as Open MPI's Fortran layer starts it. */
#include <mpi.h>

enum { BYTES = 50000 };
static char out[BYTES], in[BYTES];

int main(int argc, char **argv) {
    int rank, level, unit, weight = 1;
    PMPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    void *memory;
    MPI_Aint size;
    MPI_Win window;
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_shared_query(window, 0, &size, &unit, &memory);
    MPI_Win_free(&window);

    int other = 1 - rank;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, &weight, 1, &other, &weight,
                                   MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoall(out, BYTES, MPI_CHAR, in, BYTES, MPI_CHAR, graph);

    MPI_Query_thread(&level);
    PMPI_Finalize();
    return level != MPI_THREAD_FUNNELED;
}
