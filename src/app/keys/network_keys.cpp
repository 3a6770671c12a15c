#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> network_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "network.file", .type = path,
     .help = "An edge list, with the columns source, target and optionally p and length; or GML, GraphML, Matrix Market, METIS or a MATPOWER case.",
     .rival = "network.generator"},
    {.name = "network.format", .type = choice, .help = "The file's format. If absent, its extension tells.",
     .choices = {"edges", "gml", "graphml", "mtx", "metis", "matpower"}},
    {.name = "network.generator", .type = choice, .help = "A graph to make instead.", .choices = {"lattice", "roads", "random", "scale-free"},
     .rival = "network.file"},
    {.name = "network.size", .type = integers, .help = "The sides of a lattice or of roads, or the nodes of the other two."},
    {.name = "network.degree", .type = number, .help = "The mean degree, but for a lattice. If absent: 2.7 for roads, and 4 for the others."},
    {.name = "network.nodes", .type = path, .help = "A table with the column node, and numbers such as p, gamma, x and y."},
    {.name = "network.positions", .type = path, .help = "A file with a line of x and y for each node, in their order."},

    {.name = "network.model", .type = choice, .help = "What an event harms: the edges at its node, those on shortest paths from it, "
     "the two ends of its edge, or what network.loss says.", .fallback = "neighbourhood", .choices = {"neighbourhood", "subgraph", "nodes", "general"}},
    {.name = "network.budget", .type = number, .help = "The sum of the resource. If absent: 1 for each edge or node that takes any.",
     .rival = "network.constraints"},
    {.name = "network.lower", .type = formulas, .help = "The least resource, as a formula in the attributes; 0 if absent. For general, two are for S and for T."},
    {.name = "network.upper", .type = formulas, .help = "The greatest, likewise; inf if absent."},
    {.name = "network.node_p", .type = formula,
     .help = "How likely an event is at each node, as a formula in its attributes, degree and random. If absent: p, or equal. It is scaled to sum to 1."},
    {.name = "network.edge_p", .type = formula, .help = "The same on each edge, which may also read NAME_i and NAME_j of its ends."},
    {.name = "network.gamma", .type = formula, .help = "For nodes: the exponent of each. If absent: gamma, or 1."},
    {.name = "network.length", .type = formula, .help = "For subgraph: the length of each edge. If absent: length, or 1, which counts hops."},
    {.name = "network.decay", .type = number, .help = "For subgraph: the length over which a signal falls by a factor e; inf for no loss. If absent: the mean length of an edge.",
     .unit = "length"},

    {.name = "network.method", .type = choice, .help = "With anneal, the result is that of simulated annealing, and is compared with the exact one.",
     .fallback = "exact", .choices = {"exact", "anneal"}},
    {.name = "network.steps", .type = integer,
     .help = "For anneal: how many transfers are tried; 2000 for each site if absent. For least-cost: the equal steps in time; if absent, doubled from 32 until the path is resolved."},
    {.name = "network.replicas", .type = integer, .help = "For anneal: independent runs, of which the best counts.", .fallback = "1"},

    {.name = "network.loss", .type = formula,
     .help = "For general: the loss at an event on an edge, in T, S_i, S_j, their rates dT, dS_i, dS_j, t, the attributes, and the subgraph weight w."},
    {.name = "network.constraints", .type = formulas,
     .help = "For general: each of the form sum(FORMULA) + ... = NUMBER, with =, <= or >=; or with integral for sum, over the whole horizon.",
     .rival = "network.budget"},
    {.name = "network.dynamics", .type = choice, .help = "For general: the static optimum, gradient flow, or the path of least total cost.",
     .fallback = "none", .choices = {"none", "gradient", "least-cost"}},
    {.name = "network.times", .type = numbers, .help = "When to write the state, ascending. The last is the end.", .unit = "time"},
    {.name = "network.initial", .type = formulas, .help = "The resource at t = 0, given as network.lower is. If absent: uniform, or a feasible state near it."},
    {.name = "network.friction", .type = number, .help = "The friction of the gradient flow.", .fallback = "1"},
    {.name = "network.tolerance", .type = number, .help = "The relative error of one of its steps.", .fallback = "1e-5"},
  };
  // clang-format on
}

}  // namespace equipart
