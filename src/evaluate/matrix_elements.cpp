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

constexpr std::size_t points_per_item = 256;
constexpr const char* task_name = "matrix elements";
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

/// An item has alpha_s and the momenta of some points. Its result has |M|^2 of each, and whether that was redone.
class AmplitudeTask : public PlannedTask {
  public:
    explicit AmplitudeTask(const Recipe& recipe) : recipe_(recipe) {}

    std::vector<Sweep> plan(const Bytes& item) const override {
        const auto values = unpack<std::vector<double>>(item);
        Sweep sweep{&recipe_};
        for (std::size_t at = 0; at < values.size(); at += recipe_.given)
            sweep.add_run(1, std::span(values).subspan(at, recipe_.given));
        return {sweep};
    }
    Bytes finish(const Bytes& /*item*/, const std::vector<Sweep>& sweeps) const override {
        return pack(sweeps[0].rows);
    }

  private:
    const Recipe& recipe_;
};

class Evaluator {
  public:
    Evaluator(const Model& model, const std::vector<Subprocess>& subprocesses, Widths widths, Precision precision,
              Dispatcher& dispatcher)
        : model_(model),
          classes_(group_by_amplitude(subprocesses, model)),
          widths_(widths),
          precision_(precision),
          dispatcher_(dispatcher),
          recipes_(classes_.size()),
          waiting_(classes_.size()) {
        dispatcher.define(task_name, [this](const Bytes& description) {
            return std::make_unique<AmplitudeTask>(recipe_for(unpack<std::size_t>(description)));
        });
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

    MatrixElements finish() && {
        evaluate_waiting();
        return {std::move(results_), redone_};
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

    const Recipe& recipe_for(std::size_t index) {
        std::optional<Recipe>& recipe = recipes_.at(index);
        if (recipe) return *recipe;
        const AmplitudeColumns columns = AmplitudeColumns::alone(classes_[index][0].legs().size());
        // A few points do not repay the time that straight-line code takes to compile.
        SquaredAmplitude::Kernels traced =
            SquaredAmplitude(model_, classes_[index][0], {widths_}).kernels(columns, precision_, 0);
        return recipe.emplace(Recipe{
            traced.columns, columns.redone, dispatcher_.load(std::move(traced.kernels)), {}, {}, columns.result, 2});
    }

    void evaluate_waiting() {
        for (std::size_t i = 0; i < classes_.size(); ++i) {
            const std::span<const Waiting> points = waiting_[i];
            if (points.empty()) continue;
            evaluate(i, points);
            for (const Waiting& point : points) {
                if (std::isfinite(results_[point.result])) continue;
                throw InputError(
                    "{}: |M|^2 is infinite here, as a propagator without width is on shell. Remove the point.",
                    point.place);
            }
            waiting_[i].clear();
        }
    }

    void evaluate(std::size_t index, std::span<const Waiting> points) {
        auto given = points.begin();
        const auto next = [&]() -> std::optional<Bytes> {
            std::vector<double> values;
            for (std::size_t count = 0; count < points_per_item && given != points.end(); ++count, ++given) {
                values.push_back(model_.alpha_s());
                for (const Vector& p : given->momenta) values.insert(values.end(), {p.e, p.x, p.y, p.z});
                values.insert(values.end(), {0, 0});  // the result, and not redone
            }
            return values.empty() ? std::nullopt : std::optional(pack(values));
        };
        const auto take = [&, done = points.begin()](const Bytes& result) mutable {
            const auto rows = unpack<std::vector<double>>(result);
            for (std::size_t at = 0; at < rows.size(); at += 2, ++done) {
                results_[done->result] = rows[at];
                redone_ += rows[at + 1] != 0 ? 1 : 0;
            }
            return true;
        };
        dispatcher_.run({task_name, pack(index), next, take});
    }

    const Model& model_;
    std::vector<AmplitudeClass> classes_;
    Widths widths_;
    Precision precision_;
    Dispatcher& dispatcher_;
    std::map<Flavours, std::vector<Match>> by_flavours_;
    std::vector<std::optional<Recipe>> recipes_;
    std::vector<std::vector<Waiting>> waiting_;
    std::vector<double> results_;
    std::size_t redone_ = 0;
};

}  // namespace

std::optional<MatrixElements> matrix_elements(const Model& model, const std::vector<Subprocess>& subprocesses,
                                              Widths widths, Precision precision, const std::filesystem::path& momenta,
                                              Dispatcher& dispatcher) {
    Evaluator evaluator(model, subprocesses, widths, precision, dispatcher);
    if (!dispatcher.lead(fmt::format("{}\n{}\n{}\n{}", subprocesses[0].name(model), name_of(widths), name_of(precision),
                                     model.slha())))
        return std::nullopt;
    read_points(momenta, [&](const ExternalPoint& point) { evaluator.add(point); });
    MatrixElements results = std::move(evaluator).finish();
    dispatcher.dismiss_others();
    if (results.values.empty()) throw InputError("{}: the file holds no point. Give at least one.", momenta.string());
    return results;
}

}  // namespace hemera
