// Reads a histogram from a CSV or ROOT file, and checks its bins.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/tables/counts.hpp"
#include "io/tables/root_module.hpp"
#include "io/tables/text_table.hpp"

namespace hemera {

namespace {

struct ListedBin {
    /// The low and the high edge in x come first, and then those in y.
    std::array<std::array<double, 2>, 2> edges;
    double content;
    double variance;
    std::string place;
};

/// Counts may be negative, since events may have negative weights. The contents of a distribution may not.
enum class BinContents : std::uint8_t { counts, distribution };

std::vector<ListedBin> read_bins(TableReader& table, int axes, BinContents kind) {
    std::vector columns{"x_low", "x_high", "content", "y_low", "y_high"};
    columns.resize(1 + 2 * axes);
    const bool has_variances = kind == BinContents::counts && find_field(table, "variance");
    const bool has_errors = kind == BinContents::counts && !has_variances && find_field(table, "error");
    if (has_variances || has_errors) columns.push_back(has_errors ? "error" : "variance");
    std::vector<std::size_t> fields;
    fields.reserve(columns.size());
    for (const char* name : columns) fields.push_back(require_field(table, name));
    table.choose(fields);
    std::vector<ListedBin> bins;
    for (TableEntry entry; table.next(entry);) {
        if (!entry.fault.empty()) throw InputError("{}. Repair the row.", entry.fault);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (entry.values[i].empty() || !std::isfinite(entry.values[i][0]))
                throw InputError("{}: {} is empty or not finite. Give a number.", table.place(), columns[i]);
        }
        const std::vector<std::vector<double>>& v = entry.values;
        const std::array y = axes == 2 ? std::array{v[3][0], v[4][0]} : std::array{0.0, 1.0};
        if (!(v[0][0] < v[1][0] && y[0] < y[1]))
            throw InputError("{}: a low edge is not below its high edge. Repair the row.", table.place());
        if (kind == BinContents::distribution && v[2][0] < 0)
            throw InputError("{}: the content {} is negative. Give 0 or more.", table.place(), v[2][0]);
        check_bin_count(table.path(), static_cast<double>(bins.size() + 1));
        const double spread = has_variances || has_errors ? v.back()[0] : std::abs(v[2][0]);
        if (spread < 0) throw InputError("{}: the {} is negative. Give 0 or more.", table.place(), columns.back());
        bins.push_back({{{{v[0][0], v[1][0]}, y}}, v[2][0], has_errors ? spread * spread : spread, table.place()});
    }
    if (bins.empty()) throw InputError("{}: the histogram has no bins. Give a row for each.", table.path().string());
    return bins;
}

/// Edges that differ by rounding alone, as 0.1 + 0.2 and 0.3 do, become the lowest of them.
std::vector<double> edges_of(const std::vector<ListedBin>& bins, std::size_t axis) {
    std::vector<double> edges;
    double narrowest = INFINITY;
    for (const ListedBin& bin : bins) {
        edges.insert(edges.end(), bin.edges[axis].begin(), bin.edges[axis].end());
        narrowest = std::min(narrowest, bin.edges[axis][1] - bin.edges[axis][0]);
    }
    std::ranges::sort(edges);
    const auto repeated = std::ranges::unique(edges, [&](double a, double b) { return b - a <= 1e-9 * narrowest; });
    edges.erase(repeated.begin(), repeated.end());
    return edges;
}

std::size_t index_on_axis(const ListedBin& bin, std::size_t axis, const std::vector<double>& edges) {
    const auto [low, high] = bin.edges[axis];
    const auto above = std::ranges::upper_bound(edges, low);
    if (std::ranges::upper_bound(edges, high) != above + 1) {
        throw InputError("{}: the bin from {} to {} in {} holds another bin's edge, {}. Put all bins on one grid.",
                         bin.place, low, high, "xy"[axis], *above);
    }
    return above - edges.begin() - 1;
}

Counts listed_counts(TableReader& table, int axes, BinContents kind) {
    const std::vector<ListedBin> bins = read_bins(table, axes, kind);
    Counts counts{{edges_of(bins, 0), edges_of(bins, 1)}, {}, {}};
    const std::size_t x_bins = counts.edges[0].size() - 1;
    const std::size_t y_bins = counts.edges[1].size() - 1;
    check_bin_count(table.path(), static_cast<double>(x_bins * y_bins));
    counts.contents.resize(x_bins * y_bins, NAN);
    counts.variances.resize(x_bins * y_bins);
    for (const ListedBin& bin : bins) {
        const std::size_t at = index_on_axis(bin, 0, counts.edges[0]) * y_bins + index_on_axis(bin, 1, counts.edges[1]);
        if (!std::isnan(counts.contents[at]))
            throw InputError("{}: this bin is listed twice. Remove one row.", bin.place);
        counts.contents[at] = bin.content;
        counts.variances[at] = bin.variance;
    }
    counts.edges.resize(axes);
    counts.has_variances = find_field(table, "variance") || find_field(table, "error");
    return counts;
}

Counts counts_of_file(const std::filesystem::path& path, const std::string& name, int axes, BinContents kind) {
    HEMERA_EXPECT(axes == 1 || axes == 2);
    auto lines = std::make_unique<LineReader>(path);
    if (!is_root_file(*lines)) return listed_counts(*open_text_table(std::move(lines)), axes, kind);
    Counts counts = root_module(path).read_histogram(path, name, axes);
    const std::size_t y_bins = axes == 2 ? counts.edges[1].size() - 1 : 1;
    for (std::size_t at = 0; const double content : counts.contents) {
        const bool is_distribution = kind == BinContents::distribution;
        if (!std::isfinite(content) || !(is_distribution ? content >= 0 : std::isfinite(counts.variances[at]))) {
            throw InputError("{}: bin ({}, {}) of '{}' holds {}. Contents must be finite{}.", path.string(),
                             at / y_bins + 1, at % y_bins + 1, excerpt(name), content,
                             is_distribution ? " and not negative" : ", and so must their errors");
        }
        ++at;
    }
    for (const std::vector<double>& edges : counts.edges) {
        const auto is_no_bin = [](double low, double high) { return !(low < high && std::isfinite(high - low)); };
        if (std::ranges::adjacent_find(edges, is_no_bin) != edges.end())
            throw InputError("{}: the edges of '{}' must be finite and rise. Make it again.", path.string(),
                             excerpt(name));
    }
    return counts;
}

}  // namespace

bool lists_bins(const TableReader& table) {
    return find_field(table, "x_low") && find_field(table, "x_high") && find_field(table, "content");
}

Counts counts_in(TableReader& table, int axes) {
    return listed_counts(table, axes, BinContents::counts);
}

Counts read_counts(const std::filesystem::path& path, const std::string& name, int axes) {
    return counts_of_file(path, name, axes, BinContents::counts);
}

Histogram2d read_histogram(const std::filesystem::path& path, const std::string& name, int axes) {
    Counts counts = counts_of_file(path, name, axes, BinContents::distribution);
    std::ranges::replace_if(counts.contents, [](double content) { return std::isnan(content); }, 0);
    return {counts.edges[0], axes == 2 ? counts.edges[1] : std::vector{0.0, 1.0}, std::move(counts.contents)};
}

}  // namespace hemera
