#include "jobs/fit/calibration_card.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "jobs/fit/calibration.hpp"

namespace hemera {

namespace {

std::vector<std::size_t> calibrated_parameters(const Entry& truth, const FitCard& fit) {
    std::vector<std::size_t> indices;
    for (const Entry& value : truth.members()) {
        const std::optional<std::size_t> index = fit.free_parameter(value.name());
        if (!index)
            throw InputError("{}: '{}' is no free parameter of the fit, so it cannot be calibrated. Leave it out.",
                             value.place(), excerpt(value.name()));
        indices.push_back(*index);
    }
    if (indices.empty() || indices.size() > most_calibrated_parameters)
        truth.fail(fmt::format("the true values of 1 to {} parameters", most_calibrated_parameters));
    std::ranges::sort(indices);
    return indices;
}

SimulatedSample read_simulated_sample(const Entry& table, const FitCard& fit, const std::vector<std::size_t>& indices) {
    SimulatedSample sample{fit.samples[0]};
    sample.card.name = table.identifier();
    table.required("file");
    const Entry& truth = table.required("truth");
    Entry::Handlers handlers = keys_of(sample.card);
    handlers.erase("density");
    handlers.insert({{"truth", [](const Entry&) {}}, {"origin", [&](const Entry& e) { sample.origin = e.text(); }}});
    table.read(handlers);
    if (calibrated_parameters(truth, fit) != indices) truth.fail("for the same parameters as that of the first sample");
    for (const std::size_t index : indices) sample.truth.push_back(truth.required(fit.parameters[index].name).number());
    return sample;
}

/// The slopes follow from the samples only if their true values do not all lie on one point, line or plane.
bool have_independent_truths(const std::vector<SimulatedSample>& samples) {
    const std::size_t count = samples[0].truth.size();
    Matrix scatter(count, Numbers(count));
    for (const SimulatedSample& sample : samples) {
        Numbers distances(count);
        std::ranges::transform(sample.truth, samples[0].truth, distances.begin(), std::minus());
        add_outer_product(scatter, distances, distances);
    }
    return positive_inverse(scatter).has_value();
}

}  // namespace

CalibrationCard::CalibrationCard(const FitCard& fit) {
    if (const Entry* several = fit.all.find("samples"))
        throw InputError("{}: a simultaneous fit cannot be calibrated. Calibrate each sample's fit with its own card.",
                         several->place());
    const Entry& table = fit.all.required("calibrate");
    table.allow_only({"events", "experiments", "key", "samples"});
    events = table.required("events").whole(static_cast<double>(fit.fewest_events_for_sandwich()), 1e6);
    if (const Entry* given = table.find("experiments")) experiments = given->whole(20, 1e5);
    const Entry& listed = table.required("samples");
    if (listed.members().empty() || listed.members().size() > most_calibration_samples)
        listed.fail(fmt::format("2 to {} tables", most_calibration_samples));
    parameters = calibrated_parameters(listed.members()[0].required("truth"), fit);
    for (const Entry& each : listed.members()) samples.push_back(read_simulated_sample(each, fit, parameters));
    if (!have_independent_truths(samples))
        throw InputError(
            "{}: the true values do not give all slopes. Add samples that vary each parameter on its own, or leave a "
            "parameter that does not vary out of `truth`.",
            listed.place());
    for (auto entry = listed.members().begin(); SimulatedSample& sample : samples) {
        if (!sample.origin.empty() && relatives_of(sample) == 1)
            entry->required("origin").fail("that of another sample too, which has the same generated events");
        if (table.find("key") != nullptr && !sample.origin.empty()) sample.card.key = table.required("key").formula();
        ++entry;
    }
    if (table.find("key") != nullptr && std::ranges::all_of(samples, &std::string::empty, &SimulatedSample::origin))
        throw InputError("{}: `key` pairs the events of samples with the same `origin`, and none has one. Add those.",
                         table.required("key").place());
}

std::size_t CalibrationCard::relatives_of(const SimulatedSample& sample) const {
    return sample.origin.empty() ? 1 : std::ranges::count(samples, sample.origin, &SimulatedSample::origin);
}

}  // namespace hemera
