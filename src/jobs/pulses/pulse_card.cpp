#include "jobs/pulses/pulse_card.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/bytes.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/toml/card_kind.hpp"
#include "jobs/pulses/channel_table.hpp"
#include "physics/calorimeter/pulse_problem.hpp"

namespace hemera::pulses {

namespace {

constexpr std::size_t most_shape_bins = 10'000;
constexpr std::size_t most_gains = 8;

std::vector<double> numbers_of(const Entry& list, std::size_t most) {
    const std::vector<Entry> elements = list.elements();
    if (elements.empty() || elements.size() > most) list.fail(fmt::format("a list of 1 to {} numbers", most));
    std::vector<double> numbers;
    numbers.reserve(elements.size());
    for (const Entry& element : elements) numbers.push_back(element.between(-greatest_setting, greatest_setting));
    return numbers;
}

Settings common_settings(const std::vector<double>& numbers) {
    Settings settings;
    for (const double number : numbers) settings.push_back({number});
    return settings;
}

std::vector<int> read_crossings(const Entry& list) {
    std::vector<int> crossings;
    for (const double number : numbers_of(list, most_samples)) {
        if (number != std::floor(number) || std::abs(number) > most_template_values)
            list.fail(fmt::format("whole numbers from -{0} to {0}", most_template_values));
        crossings.push_back(static_cast<int>(number));
    }
    std::ranges::sort(crossings);
    if (std::ranges::count(crossings, 0) == 0 || std::ranges::adjacent_find(crossings) != crossings.end())
        list.fail("a list of different crossings, with 0 among them");
    return crossings;
}

/// A matrix may be given whole, or as its lower triangle.
std::vector<Settings> read_covariance(const Entry& matrix, std::size_t size) {
    const std::string expected =
        fmt::format("{0} rows of {0} numbers, as many as the template has, or their lower triangle", size);
    std::vector<std::vector<double>> rows;
    for (const Entry& row : matrix.elements()) rows.push_back(numbers_of(row, most_template_values));
    if (rows.size() != size) matrix.fail(expected);
    const bool is_whole = rows[0].size() == size;
    std::vector<Settings> triangle(size);
    for (std::size_t i = 0; i < size; ++i) {
        if (rows[i].size() != (is_whole ? size : i + 1)) matrix.fail(expected);
        if (rows[i][i] < 0) matrix.fail("a matrix without negative numbers on its diagonal");
        for (std::size_t j = 0; j <= i; ++j) {
            if (is_whole && std::abs(rows[i][j] - rows[j][i]) > 1e-6 * std::sqrt(rows[i][i] * rows[j][j]))
                matrix.fail(fmt::format("symmetric, but its rows {} and {} disagree", j, i));
            triangle[i].push_back({rows[i][j]});
        }
    }
    return triangle;
}

FineShape read_shape(const Entry& pulse) {
    pulse.allow_only({"shape", "bin_width", "sample_spacing", "delay", "jitter", "slew"});
    FineShape shape{numbers_of(pulse.required("shape"), most_shape_bins)};
    if (!(std::accumulate(shape.bins.begin(), shape.bins.end(), 0.0) > 0))
        pulse.required("shape").fail("a list with a positive sum");
    if (const Entry* width = pulse.find("bin_width")) shape.bin_width = width->between(1e-6, 1e6);
    const Entry& spacing = pulse.required("sample_spacing");
    const double bins = spacing.between(shape.bin_width, most_shape_bins * shape.bin_width) / shape.bin_width;
    if (std::abs(bins - std::round(bins)) > 1e-9 * bins) spacing.fail("a whole multiple of bin_width");
    shape.bins_per_sample = static_cast<std::size_t>(std::round(bins));
    const double longest = 4 * spacing.number();
    if (const Entry* delay = pulse.find("delay")) shape.delay = delay->between(-longest, longest);
    if (const Entry* jitter = pulse.find("jitter")) shape.jitter = jitter->between(0, longest);
    if (const Entry* slew = pulse.find("slew")) {
        slew->allow_only({"offset", "slope", "limit"});
        shape.slew = {slew->required("offset").between(-1e9, 1e9), slew->required("slope").between(-1e9, 1e9),
                      slew->required("limit").between(0, longest)};
    }
    return shape;
}

void read_pulse(const Entry& pulse, Calorimeter& calorimeter) {
    pulse.allow_only({"template", "covariance", "shape", "bin_width", "sample_spacing", "delay", "jitter", "slew"});
    const Entry* const values = pulse.find("template");
    if (values == nullptr && pulse.find("shape") != nullptr && pulse.find("covariance") == nullptr) {
        calorimeter.shape = read_shape(pulse);
        return;
    }
    if (values == nullptr || pulse.members().size() > (pulse.find("covariance") != nullptr ? 2 : 1))
        pulse.fail("either a template, with any covariance, or a shape, with its times");
    calorimeter.pulse_template = common_settings(numbers_of(*values, most_template_values));
    if (const Entry* covariance = pulse.find("covariance"))
        calorimeter.template_covariance = read_covariance(*covariance, calorimeter.pulse_template.size());
}

/// `handlers` holds those of any further keys.
void read_gain(const Entry& table, Entry::Handlers handlers, Gain& gain) {
    for (const NamedSetting& named : settings_of(gain))
        handlers[named.name] = [named](const Entry& e) {
            named.setting->value = e.between(named.least, named.greatest);
        };
    handlers["correlation"] = [&](const Entry& e) {
        const std::vector<double> numbers = numbers_of(e, most_template_values);
        if (numbers[0] != 1 || std::ranges::any_of(numbers, [](double number) { return std::abs(number) > 1; }))
            e.fail("a list of numbers from -1 to 1, which starts with the 1 of a sample with itself");
        gain.correlation = common_settings(numbers);
    };
    table.read(handlers);
}

void read_noise(const Entry& card, bool must_be_valid, Calorimeter& calorimeter) {
    const auto require_valid = [&](const Entry& table) {
        if (must_be_valid && !has_valid_noise(calorimeter, calorimeter.gains.back(), 0))
            table.fail("a table with a positive rms, and with correlations that make a positive definite matrix");
    };
    if (const Entry* noise = must_be_valid ? &card.required("noise") : card.find("noise")) {
        const auto photoelectron = [&](const Entry& e) {
            calorimeter.photoelectron.value = e.between(0, greatest_setting);
        };
        read_gain(*noise, {{"photoelectron", photoelectron}}, calorimeter.gains[0]);
        require_valid(*noise);
    }
    const Entry* const gains = card.find("gains");
    if (gains == nullptr) return;
    if (gains->elements().size() >= most_gains) gains->fail(fmt::format("at most {} tables", most_gains - 1));
    for (const Entry& table : gains->elements()) {
        read_gain(table, {{"ratio", [](const Entry&) {}}}, calorimeter.gains.emplace_back());
        calorimeter.gains.back().ratio.value = table.required("ratio").between(1 / greatest_setting, greatest_setting);
        require_valid(table);
    }
}

void require_visible_pulses(const Entry& crossings, const Calorimeter& calorimeter) {
    const PulseProblem problem = problem_of(calorimeter, flat_waveform(calorimeter, 0));
    for (std::size_t k = 0; k < problem.pulses.size(); ++k) {
        if (!std::ranges::all_of(problem.pulses[k].values, [](Real value) { return value.is(0); })) continue;
        throw InputError(
            "{}: the pulse of crossing {} is zero in all {} samples. Leave that crossing out, or check first_sample "
            "and the pulse.",
            crossings.place(), calorimeter.crossings[k], calorimeter.samples);
    }
}

}  // namespace

PulseCard::PulseCard(const std::filesystem::path& path, const std::vector<Override>& overrides, Reporter& reporter,
                     Use use)
    : file(path), all(Entry::of_file(path)) {
    for (const Override& given : overrides) all.set(Entry::of(given));
    if (const Entry* version = all.find("version")) require_card_version(*version);
    all.allow_only({"version", "seed", "samples", "crossings", "first_sample", "out_of_time", "pulse", "noise", "gains",
                    "channels", "input"});
    calorimeter.samples = all.required("samples").whole(1, most_samples);
    calorimeter.crossings = read_crossings(all.required("crossings"));
    calorimeter.first_sample =
        static_cast<int>(all.required("first_sample").whole(0, static_cast<double>(calorimeter.samples - 1)));
    if (const Entry* given = all.find("seed")) seed = given->whole(0, 0x1p53);
    if (const Entry* flag = all.find("out_of_time")) has_out_of_time = flag->flag();
    if (const Entry* input = all.find("input")) {
        const auto into = [](std::string& name) { return [&name](const Entry& e) { name = e.text(); }; };
        input->read({{"tree", into(fields.tree)},
                     {"samples", into(fields.samples)},
                     {"gains", into(fields.gains)},
                     {"channel", into(fields.channel)}});
    }
    read_noise(all, use == Use::fit, calorimeter);
    if (const Entry* pulse = use == Use::fit ? &all.required("pulse") : all.find("pulse"))
        read_pulse(*pulse, calorimeter);
    if (use == Use::fit) require_visible_pulses(all.required("crossings"), calorimeter);
    if (use == Use::fit && calorimeter.crossings.size() > calorimeter.samples) {
        reporter.note(
            fmt::format("Warning: {}: {} samples cannot fix the amplitudes of {} crossings. Others may fit as well.",
                        all.required("crossings").place(), calorimeter.samples, calorimeter.crossings.size()));
    }
    if (const Entry* channels = all.find("channels")) {
        channels->allow_only({"file"});
        read_channel_table(channels->required("file").path(), *this, reporter);
    }
}

std::vector<std::filesystem::path> PulseCard::files() const {
    std::vector<std::filesystem::path> paths = all.named_files();
    paths.push_back(file);
    return paths;
}

std::string PulseCard::identity() const {
    return all.listing() +
           fmt::format("channels = {:016x}\n", stable_hash(pack(channel_settings, calorimeter.channel_table)));
}

bool is_pulse_card(const std::filesystem::path& path) {
    return is_card_with_key(path, "crossings");
}

}  // namespace hemera::pulses
