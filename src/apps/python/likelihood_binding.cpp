// Binds the likelihood of a fit, which python/hemera/_likelihood.py wraps.
#include <mutex>

#include "apps/python/job_arguments.hpp"
#include "io/tables/file_list.hpp"
#include "io/toml/card_text.hpp"
#include "jobs/fit/pseudo_data.hpp"
#include "jobs/fit/restarts.hpp"

namespace hemera::python {

namespace {

nb::list names_as_bytes(const std::vector<std::filesystem::path>& files) {
    nb::list names;
    for (const std::filesystem::path& file : files) names.append(nb::bytes(file.c_str()));
    return names;
}

/// The truth of the Asimov data or of a toy, and the number of that toy. The observed data have neither. This is the
/// class Experiment of python/hemera/_profiler.py.
using Experiment = std::pair<std::optional<Numbers>, std::optional<std::uint64_t>>;

/// A likelihood together with the machine, card and data that it refers to. Calls from several threads run one by one.
class StandaloneLikelihood {
  public:
    StandaloneLikelihood(const commands::Options& options, Reporter& reporter)
        : machine_(options.machine),
          card_(options.card_or_process, options.overrides),
          data_(commands::joined_events_of(options, reporter)),
          samples_(card_, required_data(), alone_, machine_.host()),
          likelihood_(samples_.likelihood(machine_.dispatcher(), alone_)) {
        samples_.report_entry_counts(likelihood_, reporter);
    }

    const std::vector<FitParameter>& parameters() const { return card_.parameters; }
    std::uint64_t events() const { return likelihood_.events(); }
    bool is_weighted() const { return likelihood_.is_weighted(); }

    /// Gives the card as TOML, the files that it names, and the files of the data. That card calls the files of its
    /// n-th name or pattern named/n/000000000 and so on. It leaves out the samples of a calibration, which a likelihood
    /// does not read.
    nb::tuple inputs() const {
        nb::list named;
        const std::string card = toml_of(card_.all, [&](const Entry& entry) {
            if (entry.named_files().empty() || entry.key().starts_with("calibrate.")) return entry.text();
            const bool is_read = std::ranges::count(card_.samples, entry.path(), &SampleCard::file) > 0;
            const bool is_list = is_read && is_pattern(entry.path());
            named.append(names_as_bytes(is_list ? list_files({entry.path()}) : std::vector{entry.path()}));
            return fmt::format("named/{}/{}", named.size() - 1, is_list ? "*" : "000000000");
        });
        const bool has_files = data_ && !data_->memory;
        return nb::make_tuple(nb::bytes(card.c_str()), named, has_files ? names_as_bytes(data_->paths()) : nb::list());
    }

    Likelihood::Evaluation at(const Numbers& point) {
        require_all_values(point);
        const std::scoped_lock lock(mutex_);
        return observed().at({point})[0];
    }

    /// Fits the observed data as the job `fit` does, with the card's restarts.
    Numbers best_fit(Reporter& reporter) {
        const std::scoped_lock lock(mutex_);
        const RestartedFit fit = fit_with_restarts(observed(), card_, samples_.models, reporter);
        for (const std::string& warning : fit.warnings) reporter.note("Warning: " + warning);
        return fit.best->result.values();
    }

    /// Fits from `start`, and keeps the `held` parameters there.
    FitResult minimum(const Experiment& experiment, const Numbers& start, const std::vector<std::size_t>& held) {
        require_all_values(start);
        const std::scoped_lock lock(mutex_);
        Likelihood& likelihood = experiment.first ? made_up(*experiment.first, experiment.second) : observed();
        std::vector<FitParameter> parameters = likelihood.parameters();
        FitResult at_start;
        for (std::size_t i = 0; i < start.size(); ++i) {
            parameters[i].value = start[i];
            parameters[i].is_fixed = card_.parameters[i].is_fixed || std::ranges::count(held, i) > 0;
            at_start.parameters.push_back({start[i]});
        }
        likelihood.set_parameters(parameters);
        at_start.nll = likelihood.at({start})[0].value;
        if (!std::isfinite(at_start.nll)) {
            at_start.nll = HUGE_VAL;
            at_start.failure = "the data are impossible at its start";
            return at_start;
        }
        return std::ranges::all_of(parameters, &FitParameter::is_fixed) ? at_start : Minimiser(likelihood).result;
    }

  private:
    void require_all_values(const Numbers& point) const {
        if (point.size() != card_.parameters.size())
            throw InputError("there are {} values for {} parameters. Give one for each.", point.size(),
                             card_.parameters.size());
    }

    /// An earlier fit may have left other starts, or have held some parameters.
    Likelihood& observed() {
        likelihood_.set_parameters(card_.parameters);
        return likelihood_;
    }

    /// The likelihood of a toy or of the Asimov data, which are kept for further fits.
    Likelihood& made_up(const Numbers& truth, std::optional<std::uint64_t> toy) {
        require_all_values(truth);
        const Experiment wanted{truth, toy};
        if (made_ == wanted) return pseudo_data_.likelihood();
        made_ = {};
        ItemRandom random(card_.seed, ItemRandom::Purpose::toys, toy.value_or(0));
        toy ? pseudo_data_.draw(truth, random) : pseudo_data_.expect(truth);
        made_ = wanted;
        return pseudo_data_.likelihood();
    }

    const std::optional<TableSource>& required_data() const {
        if (!FitSamples::has_data(card_, data_)) throw InputError("a likelihood needs data. Give arrays or a file.");
        return data_;
    }

    Ranks alone_;
    Machine machine_;
    FitCard card_;
    /// Only the constructor may open the data, since it refers to the arrays and the reporter of that call.
    std::optional<TableSource> data_;
    FitSamples samples_;
    Likelihood likelihood_;
    PseudoData pseudo_data_{card_, samples_};
    Experiment made_;
    std::mutex mutex_;
};

constexpr const char* likelihood_doc = R"(Compiles the likelihood of a fit card, and reads its data.

The arguments card, entries, source, hardware and listener are those of ``run``.

Returns:
    A Likelihood.

Raises:
    ValueError: The card is invalid, or there are no usable data.)";

constexpr const char* likelihood_at_doc = R"(Evaluates the likelihood.

Args:
    point: A value for each parameter, in the order of the card.

Returns:
    The negative logarithm of the likelihood, and its gradient.

Raises:
    ValueError: The number of values is wrong.)";

constexpr const char* minimum_doc = R"(Minimises the likelihood, with some parameters held.

Args:
    experiment: The true values, or None for the observed data; and the number of a toy, or None for the Asimov data.
    start: A value for each parameter, in the order of the card.
    held: The indices of the parameters that keep their values.

Returns:
    The values at the end, -ln L there, the expected distance to the minimum, and why the fit failed, or "". The
    distance is NaN if the Hessian has no inverse. -ln L is infinite if the data are impossible at the start.

Raises:
    ValueError: The number of values is wrong, or the model has no toys or Asimov data.)";

}  // namespace

void bind_likelihood(nb::module_& module) {
    nb::class_<StandaloneLikelihood>(module, "Likelihood", "The compiled likelihood behind hemera.Likelihood.")
        .def("events", &StandaloneLikelihood::events, "Returns the number of events that enter the likelihood.")
        .def("is_weighted", &StandaloneLikelihood::is_weighted, "Returns whether any events or bins have weights.")
        .def("inputs", &StandaloneLikelihood::inputs,
             "Returns the card as TOML, the paths behind each of its names of files, and those of the data.")
        .def(
            "parameters",
            [](const StandaloneLikelihood& likelihood) {
                nb::list all;
                for (const FitParameter& each : likelihood.parameters())
                    all.append(nb::make_tuple(each.name, each.value, each.step, each.low, each.high, each.is_fixed));
                return all;
            },
            "Returns (name, value, step, low, high, is_fixed) for each parameter, in the order of the card.")
        .def(
            "at",
            [](StandaloneLikelihood& likelihood, const Numbers& point) {
                Likelihood::Evaluation result;
                Call().run([&] { result = likelihood.at(point); });
                return std::pair(result.value, result.gradient);
            },
            likelihood_at_doc)
        .def(
            "best_fit",
            [](StandaloneLikelihood& likelihood, nb::handle listener) {
                Numbers values;
                Call call(listener);
                call.run([&] { values = likelihood.best_fit(call); });
                return values;
            },
            "Takes a listener. Returns the values at the end of the card's fit, with its restarts.")
        .def(
            "minimum",
            [](StandaloneLikelihood& likelihood, const Experiment& experiment, const Numbers& start,
               const std::vector<std::size_t>& held) {
                FitResult result;
                Call().run([&] { result = likelihood.minimum(experiment, start, held); });
                return std::tuple(result.values(), result.nll, result.edm, result.failure);
            },
            minimum_doc);
    module.def(
        "likelihood",
        [](const std::string& card, const Entries& entries, const GivenSource& source, const HardwareChoice& hardware,
           nb::handle listener) {
            std::unique_ptr<StandaloneLikelihood> made;
            const commands::Options options = options_for(card, entries, source, hardware);
            Call call(listener);
            call.run([&] { made = std::make_unique<StandaloneLikelihood>(options, call); });
            return made.release();
        },
        likelihood_doc);
}

}  // namespace hemera::python
