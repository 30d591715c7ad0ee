// Prints the seconds that the topology graph of a snapshot on stdin takes to build and to map.
#include <chrono>
#include <iostream>

#include <unistd.h>

#include "facts/snapshot.h"
#include "os/files.h"
#include "report/node_map.h"

int main() try {
    using namespace preflight;
    constexpr int rounds = 200;
    const Facts facts = read_snapshot(*read_all(STDIN_FILENO, largest_snapshot), "stdin");
    Plan plan = make_plan(facts);
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
        plan.tree = plan_tree(facts, plan);
        plan.routes = plan_routes(facts, plan);
        map_node(facts, plan);
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / rounds << '\n';
    return 0;
} catch (...) {
    std::cerr << "graph_time: that is not a snapshot of a node with GPUs\n";
    return 1;
}
