/* Preloaded into an MPI job, this logs the bytes that each rank sends to other nodes.
 *
 * Each rank appends "TICK BYTES_SO_FAR" lines to SPOOL/NODE@WORLD/RANK, and "end" when it is done.
 * To be harmless, the library:
 *   - sends no message and joins no collective, so a rank without it cannot hang the others;
 *   - links to no MPI and looks each function up, so a job with another MPI is left alone;
 *   - samples and writes in a thread of its own, and gives up quietly on any error.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef OPEN_MPI
#error "this mpicc is not Open MPI's"
#endif

#define COUNTER "pml_monitoring_messages_size"
#define NS_PER_S 1000000000LL
#define LAST_WRITE_PATIENCE_S 2
#define REAL(function) ((__typeof__(&function))find_symbol(#function))

typedef unsigned long long bytes_t;

static long long start_ns, interval_ns;
static char node_folder[PATH_MAX], log_path[PATH_MAX + 32];

static void *(*make_coll_table)(MPI_Comm); /* Set only if counting has been enabled. */
static __typeof__(&PMPI_T_pvar_read) read_pvar;
static MPI_T_pvar_session session;
static MPI_T_pvar_handle counter;
static int world_size;
static bytes_t *sent_to;
static enum place { UNKNOWN, THIS_NODE, OTHER_NODE } *place_of;

static pthread_t sampler;
static pid_t sampling_process;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static int announced, tools_open, finishing;

/* The job's own definition, even in a library that it opened privately, as Python does. */
static void *find_symbol(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info info;
    struct link_map *library;
    if (found || !dladdr1(&lock, &info, (void **)&library, RTLD_DL_LINKMAP)) return found;
    while (!found && (library = library->l_next)) {
        void *handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        found = dlsym(handle, name);
        dlclose(handle);
    }
    return found;
}

static long long number_in(const char *variable, long long otherwise) {
    const char *text = getenv(variable);
    return text && *text ? atoll(text) : otherwise;
}

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Closing the file each time is what shows the line to other clients of a network file system. */
static void log_line(const char *line) {
    int file = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    dprintf(file, "%s\n", line);
    close(file);
}

/* Open MPI chooses a framework's components by a list of those to use, or after ^ those to avoid.
 * This edits the job's list, or else the site's, so that "monitoring" is `wanted` or not. */
static int choose_monitoring(const char *framework, int wanted) {
    char variable[32], site_variable[32], list[1024];
    snprintf(variable, sizeof variable, "OMPI_MCA_%s", framework);
    snprintf(site_variable, sizeof site_variable, "HIERRUN_TRAFFIC_SITE_%s", framework);
    const char *now = getenv(variable) ? getenv(variable) : getenv(site_variable);
    if (!now || !*now) return wanted || setenv(variable, "^monitoring", 1) == 0;

    int avoids = *now == '^', is_listed = strstr(now, "monitoring") != NULL;
    if ((is_listed != avoids) == wanted) return 1;
    if (is_listed) return 0; /* Somebody chose the opposite on purpose. */
    return snprintf(list, sizeof list, "%s,monitoring", now) < (int)sizeof list &&
           setenv(variable, list, 1) == 0;
}

static int is_open_mpi_5(void) {
    static char version[1 << 16]; /* Other MPIs allow themselves a much longer text. */
    int length;
    return REAL(PMPI_Get_library_version) &&
           REAL(PMPI_Get_library_version)(version, &length) == MPI_SUCCESS &&
           strncmp(version, "Open MPI v5.", strlen("Open MPI v5.")) == 0;
}

/* One switch turns on three layers, and two of them kill sound programs in Open MPI 5.0: osc's in
 * MPI_Win_shared_query, and coll's in neighbour collectives on a graph. The pml's is enough, since
 * collectives reach it as messages. But freeing a communicator then looks in a table that coll's
 * layer would have made, so we must make it once MPI has started. */
static void enable_counting(void) {
    if (!is_open_mpi_5()) return;
    void *maker = find_symbol("mca_common_monitoring_coll_new");
    if (maker && choose_monitoring("osc", 0) && choose_monitoring("coll", 0) &&
        choose_monitoring("pml", 1) && setenv("OMPI_MCA_pml_monitoring_enable", "1", 1) == 0)
        make_coll_table = maker;
}

/* Ranks meet in MPI_Init, so by its end every rank of a node has its file in the node's folder. */
static void announce(void) {
    const char *spool = getenv("HIERRUN_TRAFFIC_SPOOL"), *world = getenv("PMIX_NAMESPACE");
    long long rank = number_in("PMIX_RANK", number_in("OMPI_COMM_WORLD_RANK", -1));
    long long ranks_per_node = number_in("HIERRUN_TRAFFIC_RANKS_PER_NODE", 0);
    start_ns = number_in("HIERRUN_TRAFFIC_START_NS", 0);
    interval_ns = number_in("HIERRUN_TRAFFIC_INTERVAL_NS", 0);
    if (announced || !spool || rank < 0 || interval_ns <= 0) return;

    char node[HOST_NAME_MAX + 1] = "";
    if (ranks_per_node > 0) snprintf(node, sizeof node, "node%lld", rank / ranks_per_node);
    else gethostname(node, sizeof node - 1);
    int length = snprintf(node_folder, PATH_MAX, "%s/%s@%s", spool, node, world ? world : "");
    if (length >= PATH_MAX) return;
    snprintf(log_path, sizeof log_path, "%s/%lld", node_folder, rank);
    mkdir(node_folder, 0700);
    int file = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    announced = file >= 0;
    if (!announced) return;
    close(file);
    enable_counting();
}

static enum place locate(int peer) {
    char path[sizeof log_path];
    snprintf(path, sizeof path, "%s/%d", node_folder, peer);
    return access(path, F_OK) == 0 ? THIS_NODE : OTHER_NODE;
}

static bytes_t sent_to_other_nodes(void) {
    bytes_t total = 0;
    for (int peer = 0; peer < world_size; peer++) {
        if (sent_to[peer] && place_of[peer] == UNKNOWN) place_of[peer] = locate(peer);
        if (place_of[peer] == OTHER_NODE) total += sent_to[peer];
    }
    return total;
}

/* Ticks are counted from the job's start on the wall clock, so that all nodes sample together.
 * The lock is never held over a file operation: a stalled disk must not stall MPI_Finalize. */
static void *sample(void *unused) {
    for (int last = 0; !last;) {
        long long tick = (now_ns() - start_ns) / interval_ns + 1;
        long long due_ns = start_ns + tick * interval_ns;
        struct timespec due = {due_ns / NS_PER_S, due_ns % NS_PER_S};
        pthread_mutex_lock(&lock);
        while (!finishing && pthread_cond_timedwait(&wake, &lock, &due) == 0) continue;
        last = finishing;
        if (read_pvar) read_pvar(session, counter, sent_to);
        pthread_mutex_unlock(&lock);

        long long reached = (now_ns() - start_ns) / interval_ns;
        char line[64];
        snprintf(line, sizeof line, "%lld %llu%s", reached > tick ? reached : tick,
                 sent_to_other_nodes(), last ? "\nend" : "");
        log_line(line);
    }
    return unused;
}

static int open_counter(void) {
    /* A program may hold its own copy of this object, and that copy is then the real one. */
    MPI_Comm world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    if (!world) world = find_symbol("ompi_mpi_comm_world");
    make_coll_table(world);

    /* Open MPI takes the level given to MPI_T as the whole job's, so repeat the job's own. */
    int level, index, count;
    REAL(PMPI_Query_thread)(&level);
    REAL(PMPI_Comm_size)(world, &world_size);
    tools_open = REAL(PMPI_T_init_thread)(level, &level) == MPI_SUCCESS;
    if (!tools_open || REAL(PMPI_T_pvar_session_create)(&session) != MPI_SUCCESS) return 0;
    if (REAL(PMPI_T_pvar_get_index)(COUNTER, MPI_T_PVAR_CLASS_SIZE, &index) != MPI_SUCCESS ||
        REAL(PMPI_T_pvar_handle_alloc)(session, index, &world, &counter, &count) != MPI_SUCCESS ||
        count != world_size || REAL(PMPI_T_pvar_start)(session, counter) != MPI_SUCCESS)
        return 0;
    read_pvar = REAL(PMPI_T_pvar_read);
    sent_to = calloc(world_size, sizeof *sent_to);
    place_of = calloc(world_size, sizeof *place_of);
    return sent_to && place_of;
}

static int start_sampling(int init_status) {
    static int tried;
    if (init_status != MPI_SUCCESS || !make_coll_table || tried++) return init_status;
    if (!open_counter()) return init_status;
    /* The new thread inherits this mask, so the job's signals still go to the job's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&sampler, NULL, sample, NULL) == 0) sampling_process = getpid();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return init_status;
}

static void stop_sampling(void) {
    if (sampling_process != getpid()) return;
    sampling_process = 0;
    pthread_mutex_lock(&lock);
    finishing = 1;
    pthread_cond_signal(&wake);
    pthread_mutex_unlock(&lock);
    struct timespec limit = {time(NULL) + 1 + LAST_WRITE_PATIENCE_S, 0};
    pthread_timedjoin_np(sampler, NULL, &limit);
    /* A sampler that is still stuck on its file must not read counters that are about to go. */
    pthread_mutex_lock(&lock);
    read_pvar = NULL;
    pthread_mutex_unlock(&lock);
}

/* Until MPI_T is closed, MPI_Finalize leaves Open MPI's components open. */
static void finish(void) {
    stop_sampling();
    if (session) REAL(PMPI_T_pvar_session_free)(&session);
    if (tools_open) REAL(PMPI_T_finalize)();
    session = NULL;
    tools_open = 0;
}

/* C programs call MPI_Init, but Open MPI's Fortran layer goes straight to PMPI_Init. */
#define INTERCEPT(prefix)                                                                        \
    int prefix##_Init(int *argc, char ***argv) {                                                 \
        announce();                                                                              \
        return start_sampling(REAL(prefix##_Init)(argc, argv));                                  \
    }                                                                                            \
    int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided) {             \
        announce();                                                                              \
        return start_sampling(REAL(prefix##_Init_thread)(argc, argv, required, provided));       \
    }                                                                                            \
    int prefix##_Finalize(void) {                                                                \
        finish();                                                                                \
        return REAL(prefix##_Finalize)();                                                        \
    }

INTERCEPT(MPI)
INTERCEPT(PMPI)
