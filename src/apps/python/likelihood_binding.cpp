// Binds the likelihood of a fit, which python/hemera/_likelihood.py wraps.
#include <mutex>

#include "apps/python/job_arguments.hpp"
#include "io/tables/file_list.hpp"
#include "io/toml/card_text.hpp"
#include "jobs/fit/fit_samples.hpp"

namespace hemera::python {

namespace {

nb::list names_as_bytes(const std::vector<std::filesystem::path>& files) {
    nb::list names;
    for (const std::filesystem::path& file : files) names.append(nb::bytes(file.c_str()));
    return names;
}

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
        if (point.size() != card_.parameters.size())
            throw InputError("there are {} values for {} parameters. Give one for each.", point.size(),
                             card_.parameters.size());
        const std::scoped_lock lock(mutex_);
        return likelihood_.at({point})[0];
    }

  private:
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

}  // namespace

void bind_likelihood(nb::module_& module) {
    nb::class_<StandaloneLikelihood>(module, "Likelihood", "The compiled likelihood behind hemera.Likelihood.")
        .def("events", &StandaloneLikelihood::events, "Returns the number of events that enter the likelihood.")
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
            likelihood_at_doc);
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
