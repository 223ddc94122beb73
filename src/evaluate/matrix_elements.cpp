#include "evaluate/matrix_elements.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "amplitude/amplitude.hpp"
#include "io/point_reader.hpp"
#include "process/equivalence.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

using Vector = FourVector<double>;

constexpr std::size_t points_per_batch = 256;
constexpr std::size_t points_in_memory = 1 << 16;
/// Relative to the total energy. Event files often have only seven or eight digits.
constexpr double kinematic_tolerance = 1e-5;

void check_kinematics(const std::vector<Vector>& momenta, const Subprocess& subprocess, const Model& model) {
    const std::vector<int> legs = subprocess.legs();
    if (momenta.size() != legs.size()) {
        throw InputError("there are {} momenta, but {} has {} particles.", momenta.size(), subprocess.name(model),
                         legs.size());
    }
    Vector balance;
    double energy = 0;
    for (std::size_t leg = 0; leg < legs.size(); ++leg) {
        const Vector& p = momenta[leg];
        const Particle& particle = model.particle(legs[leg]);
        const double on_shell = std::sqrt(p.spatial_dot(p) + particle.mass * particle.mass);
        if (!(p.e > 0 && std::abs(p.e - on_shell) <= kinematic_tolerance * std::max(p.e, momenta[0].e))) {
            throw InputError(
                "particle {} ({}) has the energy {:.8g}, but with the model's mass of {:.8g} it would be {:.8g}. "
                "Check the masses, the order of the particles, and that each is [E, px, py, pz].",
                leg + 1, particle.name, p.e, particle.mass, on_shell);
        }
        balance += leg < subprocess.incoming.size() ? p : -p;
        energy += p.e;
    }
    for (const double component : balance.components()) {
        if (std::abs(component) <= kinematic_tolerance * energy) continue;
        throw InputError(
            "momentum is not conserved: incoming less outgoing is ({:.4g}). List the incoming particles "
            "first, all with their physical sign.",
            fmt::join(balance.components(), ", "));
    }
}

class Evaluator {
  public:
    Evaluator(const Model& model, const std::vector<Subprocess>& subprocesses, Widths widths, Device& device,
              const Dispatcher& dispatcher)
        : model_(model),
          classes_(group_by_amplitude(subprocesses, model)),
          widths_(widths),
          device_(device),
          dispatcher_(dispatcher),
          programs_(classes_.size()),
          waiting_(classes_.size()) {
        for (std::size_t i = 0; i < classes_.size(); ++i) {
            for (const Subprocess& subprocess : classes_[i]) {
                by_flavours_[flavours(subprocess.legs(), subprocess.incoming.size())].emplace_back(i, &subprocess);
            }
        }
    }

    void add(const ExternalPoint& point) {
        at_place(point.place, [&] {
            const auto [index, subprocess] = match(point);
            std::vector<Vector> momenta = point.pdgs.empty() ? point.momenta : in_order_of(*subprocess, point);
            check_kinematics(momenta, *subprocess, model_);
            waiting_[index].push_back({results_.size(), point.place, std::move(momenta)});
        });
        results_.push_back(0);
        if (results_.size() % points_in_memory == 0) evaluate_waiting();
    }

    std::vector<double> finish() && {
        evaluate_waiting();
        return std::move(results_);
    }

  private:
    struct Waiting {
        std::size_t result;
        std::string place;
        std::vector<Vector> momenta;
    };
    using Flavours = std::pair<std::size_t, std::vector<int>>;
    using Match = std::pair<std::size_t, const Subprocess*>;

    static Flavours flavours(std::vector<int> pdgs, std::size_t incoming) {
        std::ranges::sort(std::span(pdgs).first(incoming));
        std::ranges::sort(std::span(pdgs).subspan(incoming));
        return {incoming, std::move(pdgs)};
    }

    Match match(const ExternalPoint& point) const {
        if (point.pdgs.empty()) {
            if (classes_.size() == 1) return {0, classes_[0].data()};
            throw InputError(
                "the process holds several amplitudes, such as {} and {}, and the file names no particles. "
                "Give one of them, or an LHE file.",
                classes_[0][0].name(model_), classes_[1][0].name(model_));
        }
        const auto found = by_flavours_.find(flavours(point.pdgs, point.incoming));
        if (found != by_flavours_.end()) return choose(found->second, point);
        const std::span pdgs(point.pdgs);
        throw InputError("the event {} > {} matches no subprocess. Give a process that holds it.",
                         fmt::join(pdgs.first(point.incoming), " "), fmt::join(pdgs.subspan(point.incoming), " "));
    }

    /// Where several subprocesses have the event's particles, only their order can decide.
    Match choose(const std::vector<Match>& matches, const ExternalPoint& point) const {
        if (matches.size() == 1) return matches[0];
        const auto in_order = [&](const Match& candidate) {
            const std::vector<int> legs = candidate.second->legs();
            return std::ranges::equal(std::span(legs).subspan(point.incoming),
                                      std::span(point.pdgs).subspan(point.incoming));
        };
        if (std::ranges::count_if(matches, in_order) == 1) return *std::ranges::find_if(matches, in_order);
        throw InputError("the event fits both {} and {}. Give only one of them.", matches[0].second->name(model_),
                         matches[1].second->name(model_));
    }

    /// Identical particles keep the order of the file.
    static std::vector<Vector> in_order_of(const Subprocess& subprocess, const ExternalPoint& point) {
        std::vector<int> left = point.pdgs;
        std::vector<Vector> momenta;
        for (const int pdg : subprocess.legs()) {
            const auto found = std::ranges::find(left, pdg);
            momenta.push_back(point.momenta[static_cast<std::size_t>(found - left.begin())]);
            *found = 0;
        }
        return momenta;
    }

    void evaluate_waiting() {
        for (std::size_t i = 0; i < classes_.size(); ++i) {
            const std::span<const Waiting> points = waiting_[i];
            if (points.empty()) continue;
            const AmplitudeColumns columns = AmplitudeColumns::alone(points[0].momenta.size());
            if (!programs_[i]) {
                const SquaredAmplitude amplitude(model_, classes_[i][0], {widths_});
                // A few points do not repay the time that straight-line code takes to compile.
                programs_[i] = device_.load_one(amplitude.kernel(columns, 0));
            }
            const auto work = [&](std::size_t item) {
                const std::size_t first = item * points_per_batch;
                evaluate(*programs_[i], columns,
                         points.subspan(first, std::min(points_per_batch, points.size() - first)));
                return item;
            };
            dispatcher_.for_each((points.size() + points_per_batch - 1) / points_per_batch, work, [](std::size_t) {});
            for (const Waiting& point : points) {
                if (std::isfinite(results_[point.result])) continue;
                throw InputError(
                    "{}: |M|^2 is infinite here, as a propagator without width is on shell. Remove the point.",
                    point.place);
            }
            waiting_[i].clear();
        }
    }

    void evaluate(const Program& program, const AmplitudeColumns& columns, std::span<const Waiting> points) {
        Batch batch(columns.result + 1, points.size());
        for (std::size_t point = 0; point < points.size(); ++point) {
            batch[columns.alpha_s][point] = model_.alpha_s();
            for (std::size_t leg = 0; leg < points[point].momenta.size(); ++leg) {
                batch.set_momentum(columns.momenta + 4 * leg, point, points[point].momenta[leg]);
            }
        }
        program.run(batch, {});
        for (std::size_t point = 0; point < points.size(); ++point)
            results_[points[point].result] = batch[columns.result][point];
    }

    const Model& model_;
    std::vector<AmplitudeClass> classes_;
    Widths widths_;
    Device& device_;
    const Dispatcher& dispatcher_;
    std::map<Flavours, std::vector<Match>> by_flavours_;
    Programs programs_;
    std::vector<std::vector<Waiting>> waiting_;
    std::vector<double> results_;
};

}  // namespace

std::vector<double> matrix_elements(const Model& model, const std::vector<Subprocess>& subprocesses, Widths widths,
                                    const std::filesystem::path& momenta, Device& device,
                                    const Dispatcher& dispatcher) {
    Evaluator evaluator(model, subprocesses, widths, device, dispatcher);
    read_points(momenta, [&](const ExternalPoint& point) { evaluator.add(point); });
    std::vector<double> results = std::move(evaluator).finish();
    if (results.empty()) throw InputError("{}: the file holds no point. Give at least one.", momenta.string());
    return results;
}

}  // namespace hemera
