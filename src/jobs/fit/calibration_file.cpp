#include "jobs/fit/calibration_file.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include <fmt/ranges.h>

#include "core/support/files.hpp"

namespace hemera {

namespace {

constexpr const char* calibration_marker = "hemera_calibration";
constexpr std::uint64_t calibration_version = 1;

using ParameterNames = std::vector<std::string>;

/// Nine digits keep a file readable. A whole number of many digits gets an exponent, and so stays a valid float.
std::string stored_number(double value) {
    return fmt::format("{:.9g}", value);
}

/// An inline table with a number for each parameter.
std::string by_parameter(const Calibration& calibration, const Numbers& values, bool is_rounded = true) {
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (const double value : values)
        parts.push_back(fmt::format("{} = {}", calibration.parameters[parts.size()].name,
                                    is_rounded ? stored_number(value) : fmt::to_string(value)));
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
}

std::string head_text(const Calibration& calibration) {
    std::string text = fmt::format(
        "# Written by `hemera calibrate`. A card of `hemera fit` applies it with the key `calibration`.\n"
        "# mean fitted value = reference + offset + the sum of slope * (true value - reference)\n"
        "{} = {}\nevents = {}\nexperiments = {}\nfailed = {}\nat_edge = {}\nchi2 = {}\ndegrees_of_freedom = {}\n"
        "\n# It holds for this fit alone.\nfit = [\n",
        calibration_marker, calibration_version, calibration.events, calibration.experiments, calibration.failed,
        calibration.at_edge, stored_number(calibration.chi2), calibration.degrees_of_freedom());
    for (const std::string& line : calibration.fit)
        text += fmt::format("    {},\n", (std::ostringstream() << std::quoted(line)).str());
    text += "]\n\n# Each parameter has a row for its offset, and then one for each of its slopes.\ncorrelation = [\n";
    for (const Numbers& row : calibration.correlation) text += fmt::format("    [{:12.9f}],\n", fmt::join(row, ", "));
    return text + "]\n";
}

std::string parameter_text(const Calibration& calibration, const Calibration::Parameter& parameter) {
    return fmt::format(
        "\n[parameters.{}]\nrange = [{}, {}]\nreference = {}\noffset = {}\noffset_error = {}\nslope = {}\n"
        "slope_error = {}\npull_width = {}\npull_width_error = {}\n",
        parameter.name, parameter.low, parameter.high, parameter.reference, stored_number(parameter.offset),
        stored_number(parameter.offset_error), by_parameter(calibration, parameter.slopes),
        by_parameter(calibration, parameter.slope_errors), stored_number(parameter.pull_width),
        stored_number(parameter.pull_width_error));
}

std::string sample_text(const Calibration& calibration, const Calibration::Sample& sample) {
    return fmt::format(
        "\n[samples.{}]\nevents = {}\ntruth = {}\nfitted = {}\nfitted_error = {}\npull_width = {}\n"
        "pull_width_error = {}\n",
        sample.name, sample.events, by_parameter(calibration, sample.truth, false),
        by_parameter(calibration, sample.fitted), by_parameter(calibration, sample.errors),
        by_parameter(calibration, sample.pull_widths), by_parameter(calibration, sample.pull_width_errors));
}

double positive_number(const Entry& entry) {
    if (entry.number() <= 0) entry.fail("positive");
    return entry.number();
}

double any_number(const Entry& entry) {
    return entry.number();
}

Numbers numbers_by_parameter(const Entry& table, const ParameterNames& names, double (*read)(const Entry&)) {
    table.allow_only(names);
    Numbers values;
    for (const std::string& name : names) values.push_back(read(table.required(name)));
    return values;
}

Calibration::Parameter stored_parameter(const Entry& table, const ParameterNames& names) {
    table.allow_only(
        {"range", "reference", "offset", "offset_error", "slope", "slope_error", "pull_width", "pull_width_error"});
    const std::vector<Entry> ends = table.required("range").elements();
    if (ends.size() != 2 || ends[0].number() >= ends[1].number()) table.required("range").fail("[least, greatest]");
    return {.name = table.identifier(),
            .low = ends[0].number(),
            .high = ends[1].number(),
            .reference = table.required("reference").number(),
            .offset = table.required("offset").number(),
            .offset_error = positive_number(table.required("offset_error")),
            .slopes = numbers_by_parameter(table.required("slope"), names, any_number),
            .slope_errors = numbers_by_parameter(table.required("slope_error"), names, positive_number),
            .pull_width = positive_number(table.required("pull_width")),
            .pull_width_error = positive_number(table.required("pull_width_error"))};
}

Calibration::Sample stored_sample(const Entry& table, const ParameterNames& names) {
    table.allow_only({"events", "truth", "fitted", "fitted_error", "pull_width", "pull_width_error"});
    return {.name = table.identifier(),
            .events = table.required("events").whole(1, 1e15),
            .truth = numbers_by_parameter(table.required("truth"), names, any_number),
            .fitted = numbers_by_parameter(table.required("fitted"), names, any_number),
            .errors = numbers_by_parameter(table.required("fitted_error"), names, positive_number),
            .pull_widths = numbers_by_parameter(table.required("pull_width"), names, positive_number),
            .pull_width_errors = numbers_by_parameter(table.required("pull_width_error"), names, positive_number)};
}

Matrix stored_correlation(const Entry& rows, std::size_t size) {
    const std::string expected = fmt::format("a symmetric, positive matrix of {} rows, with 1 on its diagonal", size);
    if (rows.elements().size() != size) rows.fail(expected);
    Matrix matrix;
    for (const Entry& row : rows.elements()) {
        Numbers& numbers = matrix.emplace_back();
        for (const Entry& element : row.elements()) numbers.push_back(element.between(-1, 1));
        if (numbers.size() != size || numbers[matrix.size() - 1] != 1) rows.fail(expected);
    }
    if (matrix != transposed(matrix) || !positive_inverse(matrix)) rows.fail(expected);
    return matrix;
}

void require_known_calibration(const Entry& all, const std::filesystem::path& path) {
    const Entry* version = all.find(calibration_marker);
    if (version == nullptr)
        throw InputError("{}: this is no calibration. Give the file that `hemera calibrate` wrote.", path.string());
    if (version->whole(1, 1e9) > calibration_version)
        throw InputError("{}: this calibration needs a newer Hemera. Update it.", version->place());
    all.allow_only({calibration_marker, "events", "experiments", "failed", "at_edge", "chi2", "degrees_of_freedom",
                    "fit", "correlation", "parameters", "samples"});
}

}  // namespace

void write_calibration(const Calibration& calibration, const std::filesystem::path& path) {
    std::string text = head_text(calibration);
    for (const Calibration::Parameter& each : calibration.parameters) text += parameter_text(calibration, each);
    for (const Calibration::Sample& each : calibration.samples) text += sample_text(calibration, each);
    PendingFile file(path);
    file.write(text);
    file.commit();
}

Calibration read_calibration(const std::filesystem::path& path) {
    if (std::error_code unknown; !std::filesystem::exists(path, unknown))
        throw InputError("{}: there is no such calibration. Make it with `hemera calibrate`.", path.string());
    const Entry all = Entry::of_file(path);
    require_known_calibration(all, path);
    const Entry& parameters = all.required("parameters");
    const Entry& samples = all.required("samples");
    ParameterNames names;
    std::ranges::transform(parameters.members(), std::back_inserter(names), &Entry::name);
    if (names.empty() || names.size() > most_calibrated_parameters)
        parameters.fail(fmt::format("1 to {} tables", most_calibrated_parameters));
    if (samples.members().size() <= names.size() || samples.members().size() > most_calibration_samples)
        samples.fail(fmt::format("{} to {} tables", names.size() + 1, most_calibration_samples));
    Calibration calibration;
    for (const Entry& table : parameters.members()) calibration.parameters.push_back(stored_parameter(table, names));
    for (const Entry& table : samples.members()) calibration.samples.push_back(stored_sample(table, names));
    if (!calibration.inverse_slopes()) parameters.fail("tables whose slopes form a matrix that can be inverted");
    calibration.correlation = stored_correlation(all.required("correlation"), names.size() * (names.size() + 1));
    calibration.chi2 = all.required("chi2").between(0, 1e300);
    if (const std::uint64_t degrees = all.required("degrees_of_freedom").whole(0, 1e6);
        degrees != calibration.degrees_of_freedom())
        samples.fail(
            fmt::format("all {} samples that the calibration was made of", degrees / names.size() + names.size() + 1));
    calibration.events = all.required("events").whole(1, 1e15);
    calibration.experiments = all.required("experiments").whole(1, 1e15);
    calibration.failed = all.required("failed").whole(0, 1e15);
    calibration.at_edge = all.required("at_edge").whole(0, 1e15);
    calibration.fit = all.required("fit").texts();
    return calibration;
}

}  // namespace hemera
