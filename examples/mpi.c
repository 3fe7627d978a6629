/* Each rank writes its own file, and `hwtally report` merges them:
 *     mpirun -n 4 -x HWTALLY_OUTPUT=rank%r.json ./mpi && hwtally report rank*.json */
#include <hwtally.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double share = 0;
    hwtally_region_begin("compute");
    for (long i = 1; i <= 2000000L * (rank + 1); i++)
        share += 1.0 / (double)i;
    hwtally_region_end("compute");

    double total = 0;
    hwtally_region_begin("reduce");
    MPI_Allreduce(&share, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    hwtally_region_end("reduce");
    return MPI_Finalize();
}
