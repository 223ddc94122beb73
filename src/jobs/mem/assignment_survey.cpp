#include "jobs/mem/assignment_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/integrate/vegas_map.hpp"

namespace hemera {

namespace {

constexpr std::size_t keys_of_piece = WeightColumns::replicas;
constexpr std::size_t most_pieces_at_once = 128;
/// The keys that get no points may hold this share of a topology's guesses.
constexpr double unsurveyed_share = 0.005;
/// This share of a pool's draws follows the square roots of the guesses, in case a key has been badly underrated.
constexpr double cautious_share = 0.15;

double sum_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The chances of a pool. `expected` is 0 for the keys that are left out of it.
std::vector<double> chances_of(std::vector<double> expected, const std::vector<double>& guesses) {
    double roots = 0;
    for (std::size_t key = 0; key < guesses.size(); ++key) roots += expected[key] > 0 ? std::sqrt(guesses[key]) : 0;
    const double total = sum_of(expected);
    for (auto guess = guesses.begin(); double& chance : expected) {
        if (chance > 0) chance = (1 - cautious_share) * chance / total + cautious_share * std::sqrt(*guess) / roots;
        ++guess;
    }
    return expected;
}

}  // namespace

AssignmentSurvey::AssignmentSurvey(const Hypothesis& hypothesis, const WeightPrograms& programs,
                                   Assignments& assignments, const Effort& effort)
    : hypothesis_(hypothesis), programs_(programs), effort_(effort) {
    HEMERA_EXPECT(effort.points * keys_of_piece <= Sweep::most_points);
    std::map<ProxyName, std::size_t> known;
    for (TopologyAssignments& of_topology : assignments.by_topology()) {
        Surveyed surveyed = choose_keys(of_topology);
        for (; !surveyed.keys.empty() && surveyed.region < programs.of(of_topology.assigner().index()).size();
             ++surveyed.region)
            add_probes(surveyed, known);
    }
}

void AssignmentSurvey::add_probes(Surveyed surveyed, std::map<ProxyName, std::size_t>& known) {
    const std::size_t first_new = probes_.size();
    for (const std::size_t key : surveyed.keys) {
        const Assignment& assignment = surveyed.assignments->of_key(key)[0];
        const auto [entry, is_new] =
            known.try_emplace(assignment.proxy_name(hypothesis_, surveyed.region), probes_.size());
        if (is_new) probes_.push_back({&assignment});
        surveyed.probes.push_back(entry->second);
    }
    const RegionIntegrand& integrand = programs_.of(surveyed.assignments->assigner().index())[surveyed.region];
    for (std::size_t point = 0; point < hypothesis_.points.size(); ++point) {
        if (hypothesis_.points[point].guide != point) continue;
        for (std::size_t first = first_new; first < probes_.size(); first += keys_of_piece)
            pieces_.push_back({&integrand, point, first, std::min(keys_of_piece, probes_.size() - first)});
    }
    surveyed_.push_back(std::move(surveyed));
}

AssignmentSurvey::Surveyed AssignmentSurvey::choose_keys(TopologyAssignments& assignments) const {
    Surveyed surveyed{&assignments};
    const std::vector<double>& guesses = assignments.keys().guesses;
    const auto guess_of = [&](std::size_t key) { return guesses[key]; };
    std::vector<std::size_t> heap(guesses.size());
    std::iota(heap.begin(), heap.end(), 0);
    std::ranges::make_heap(heap, {}, guess_of);
    double left = sum_of(guesses);
    double chosen = 0;
    while (!heap.empty() && surveyed.keys.size() < effort_.keys &&
           (surveyed.keys.size() < effort_.fewest_leading || left > unsurveyed_share * chosen)) {
        std::ranges::pop_heap(heap, {}, guess_of);
        const std::size_t key = heap.back();
        heap.pop_back();
        left -= guesses[key];
        const bool is_empty = surveyed.assignments->of_key(key).empty();
        (is_empty ? surveyed.empty_keys : surveyed.keys).push_back(key);
        if (!is_empty) chosen += guesses[key];
    }
    return surveyed;
}

void AssignmentSurvey::plan(std::vector<Sweep>& sweeps, ItemRandom& random) {
    for (; pieces_planned_ < std::min(pieces_.size(), pieces_taken_ + most_pieces_at_once); ++pieces_planned_) {
        const Piece& piece = pieces_[pieces_planned_];
        Sweep& sweep = sweeps.emplace_back(Sweep{.recipe = &piece.integrand->recipes[piece.point].surveying,
                                                 .table = uniform_edges(piece.integrand->dimensions)});
        for (std::size_t i = 0; i < piece.probes; ++i) {
            GivenValues given(hypothesis_, *probes_[piece.first_probe + i].assignment, piece.point);
            given[lattice_run_columns.first_index] = std::floor(random() * 0x1p32);
            given[lattice_run_columns.replica] = static_cast<double>(i);
            given[lattice_run_columns.proxy_scale] = 1;
            given[lattice_run_columns.least_keep_probability] = 1;
            sweep.add_run(effort_.points, given.all());
        }
        points_ += static_cast<double>(sweep.points());
    }
}

void AssignmentSurvey::take(std::span<const Sweep>& sweeps) {
    for (; pieces_taken_ < pieces_planned_; ++pieces_taken_, sweeps = sweeps.subspan(1)) {
        const Piece& piece = pieces_[pieces_taken_];
        const WeightSums sums(sweeps[0], 0);
        for (std::size_t i = 0; i < piece.probes; ++i) probes_[piece.first_probe + i].value += sums.proxy[i];
    }
}

/// So few points often miss a key's peak. So a surveyed key is rated by the mean of its value and its scaled guess.
std::vector<double> AssignmentSurvey::expected_weights(const Surveyed& surveyed) const {
    constexpr double tiny = 1e-280;
    std::vector<double> expected = surveyed.assignments->keys().guesses;
    double guessed = 0;
    std::vector<double> values;
    for (const std::size_t key : surveyed.keys) {
        guessed += expected[key];
        double factor = 0;
        for (const Assignment& assignment : surveyed.assignments->of_key(key)) factor += assignment.factor;
        values.push_back(factor * probes_[surveyed.probes[values.size()]].value);
    }
    const double found = std::max(sum_of(values), 1e-200);
    for (double& weight : expected) weight = std::max(weight / guessed * found, tiny);
    for (auto value = values.begin(); const std::size_t key : surveyed.keys)
        expected[key] = (expected[key] + *value++) / 2;
    for (const std::size_t key : surveyed.empty_keys) expected[key] = 0;
    return expected;
}

/// The proxies of different families are only roughly comparable, so each family also counts as an equal part of the
/// whole.
std::vector<bool> AssignmentSurvey::choose_leading(const std::vector<std::vector<double>>& expected) const {
    const auto family_of = [&](std::size_t i) { return surveyed_[i].assignments->assigner().topology().family; };
    std::map<std::size_t, double> of_family;
    double total = 0;
    for (std::size_t i = 0; i < surveyed_.size(); ++i) {
        const double sum = sum_of(expected[i]);
        of_family[family_of(i)] += sum;
        total += sum;
    }
    std::vector<double> shares(probes_.size());
    for (std::size_t i = 0; i < surveyed_.size(); ++i) {
        const double whole = std::min(total, of_family[family_of(i)] * static_cast<double>(of_family.size()));
        for (auto probe = surveyed_[i].probes.begin(); const std::size_t key : surveyed_[i].keys)
            shares[*probe++] += expected[i][key] / whole;
    }
    std::vector<std::size_t> ranked(probes_.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, std::greater(), [&](std::size_t probe) { return shares[probe]; });
    std::vector<bool> leads(probes_.size());
    for (std::size_t rank = 0; const std::size_t probe : ranked) {
        leads[probe] = rank < effort_.fewest_leading ||
                       (rank < effort_.most_leading && shares[probe] >= effort_.least_leading_share);
        leads[probe] = leads[probe] || probes_[probe].is_promoted;
        ++rank;
    }
    // The second region of a topology comes right after its first, and has the same keys.
    for (std::size_t i = 1; i < surveyed_.size() && effort_.joins_regions; ++i) {
        for (std::size_t key = 0; key < surveyed_[i].keys.size() && surveyed_[i].region > 0; ++key) {
            const std::size_t first = surveyed_[i - 1].probes[key];
            const std::size_t second = surveyed_[i].probes[key];
            leads[first] = leads[second] = leads[first] || leads[second];
        }
    }
    return leads;
}

void AssignmentSurvey::promote(const PooledKey& promoted) {
    for (Surveyed& surveyed : surveyed_) {
        if (surveyed.assignments->assigner().index() != promoted.topology ||
            (surveyed.region != promoted.region && !effort_.joins_regions))
            continue;
        if (const auto key = std::ranges::find(surveyed.keys, promoted.key); key != surveyed.keys.end()) {
            probes_[surveyed.probes[static_cast<std::size_t>(key - surveyed.keys.begin())]].is_promoted = true;
        } else if (std::ranges::count(surveyed.promoted_keys, promoted.key) == 0) {
            surveyed.promoted_keys.push_back(promoted.key);
        }
    }
}

AssignmentPlan AssignmentSurvey::result() const {
    std::vector<std::vector<double>> expected;
    expected.reserve(surveyed_.size());
    for (const Surveyed& surveyed : surveyed_) expected.push_back(expected_weights(surveyed));
    const std::vector<bool> leads = choose_leading(expected);
    double total = 0;
    for (const std::vector<double>& weights : expected) total += sum_of(weights);
    AssignmentPlan plan;
    for (auto rest = expected.begin(); const Surveyed& surveyed : surveyed_) {
        TopologyAssignments& assignments = *surveyed.assignments;
        std::vector<std::size_t> leading = surveyed.promoted_keys;
        for (auto probe = surveyed.probes.begin(); const std::size_t key : surveyed.keys) {
            if (leads[*probe++]) leading.push_back(key);
        }
        for (const std::size_t key : leading) {
            for (const Assignment& assignment : assignments.of_key(key))
                plan.leading.emplace_back(surveyed.region, &assignment);
            (*rest)[key] = 0;
        }
        if (const double share = sum_of(*rest) / total; share > 0) {
            plan.pools.emplace_back(
                surveyed.region, AssignmentPool(assignments, chances_of(std::move(*rest), assignments.keys().guesses),
                                                assignments.of_key(surveyed.keys[0])[0], share));
        }
        ++rest;
    }
    return plan;
}

}  // namespace hemera
