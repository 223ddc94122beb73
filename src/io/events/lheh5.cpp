#include "io/events/lheh5.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/support/error.hpp"

namespace hemera {

namespace {

/// A row of the table "events", as far as the event's own weight. The further weights follow it.
struct EventRow {
    static std::vector<std::string> names() {
        return {"pid", "nparticles", "start", "trials", "scale", "fscale", "rscale", "aqed", "aqcd", "NOMINAL"};
    }

    /// The process's row in "procInfo", counted from 1.
    double process;
    double particles;
    /// The row of the event's first particle. Only the writer knows it.
    double start;
    /// Readers divide the sum of the weights by the sum of the trials to get the cross section.
    double trials;
    double shower_scale;
    double factorisation_scale;
    double renormalisation_scale;
    double alpha_qed;
    double alpha_s;
    double weight;
};

EventRow row_of(const Event& event, const RunRecord& run) {
    const auto process = std::ranges::find(run.processes, event.process, &RunRecord::Process::number);
    return {.process = static_cast<double>(process - run.processes.begin() + 1),
            .particles = static_cast<double>(event.particles.size()),
            .start = 0,
            .trials = 1,
            .shower_scale = event.scale,
            .factorisation_scale = event.scale,
            .renormalisation_scale = event.scale,
            .alpha_qed = event.alpha_qed,
            .alpha_s = event.alpha_s,
            .weight = event.weight};
}

template <class... Numbers>
std::array<double, sizeof...(Numbers)> doubles(Numbers... numbers) {
    return {static_cast<double>(numbers)...};
}

std::vector<std::string> particle_columns() {
    return {"id", "status", "mother1", "mother2", "color1", "color2", "px", "py", "pz", "e", "m", "lifetime", "spin"};
}

auto row_of(const Event::Particle& p) {
    return doubles(p.pdg, p.status, p.mothers[0], p.mothers[1], p.colours[0], p.colours[1], p.momentum.x + 0.0,
                   p.momentum.y + 0.0, p.momentum.z + 0.0, p.momentum.e, p.mass, p.lifetime, p.helicity);
}

void append_memory(Bytes& block, std::span<const std::byte> memory) {
    block.append(reinterpret_cast<const char*>(memory.data()), memory.size());
}

}  // namespace

void append_lheh5_block(Bytes& block, const RunRecord& run, const std::vector<Event>& events) {
    const std::size_t row_bytes = sizeof(EventRow) + run.weights.size() * sizeof(double);
    std::size_t particles = 0;
    for (const Event& event : events) particles += event.particles.size();
    put(block, std::uint64_t{events.size()});
    block.reserve(block.size() + events.size() * row_bytes + particles * sizeof row_of(Event::Particle()));
    for (const Event& event : events) {
        const std::array row{row_of(event, run)};
        append_memory(block, std::as_bytes(std::span(row)));
        append_memory(block, std::as_bytes(std::span(event.weights)));
    }
    for (const Event& event : events) {
        for (const Event::Particle& particle : event.particles) {
            const std::array row = row_of(particle);
            append_memory(block, std::as_bytes(std::span(row)));
        }
    }
}

void Lheh5Writer::begin(const RunRecord& run) {
    std::vector<std::string> columns = EventRow::names();
    for (const NamedWeight& weight : run.weights) {
        if (std::ranges::count(columns, weight.id) > 0)
            throw InputError("LHEH5 has a column '{}' of its own, so no weight can have that name. Rename the weight.",
                             weight.id);
        columns.push_back(weight.id);
    }
    event_columns_ = columns.size();
    processes_ = run.processes;
    most_particles_.resize(processes_.size());

    // From this version on, the attribute "properties" names the columns of every dataset.
    file_->add_integers("version", std::array{2, 1, 0});
    add_init(run);
    for (const auto& [name, text] : run.header) file_->add_text(name, text);
    add_table("events", columns);
    add_table("particles", particle_columns());
}

void Lheh5Writer::add_init(const RunRecord& run) {
    file_->add_numbers(
        "init", doubles(run.beams[0], run.beams[1], run.energies[0], run.energies[1], 0, 0, run.lhapdf_id,
                        run.second_lhapdf_id.value_or(run.lhapdf_id), weighting_strategy(run), run.processes.size()));
    file_->add_list_attribute("init", "properties",
                              {"beamA", "beamB", "energyA", "energyB", "PDFgroupA", "PDFgroupB", "PDFsetA", "PDFsetB",
                               "weightingStrategy", "numProcesses"});
    file_->add_attribute("init", "generatorName", "Hemera");
    file_->add_attribute("init", "generatorVersion", run.version);
}

void Lheh5Writer::add_table(const std::string& name, const std::vector<std::string>& columns) {
    file_->add_table(name, columns.size());
    file_->add_list_attribute(name, "properties", columns);
}

void Lheh5Writer::write(std::string_view block) {
    std::uint64_t count = 0;
    get(block, count);
    const std::size_t row_bytes = event_columns_ * sizeof(double);
    Bytes rows(block.substr(0, count * row_bytes));
    for (std::size_t at = 0; at < rows.size(); at += row_bytes) {
        EventRow row{};
        std::memcpy(&row, &rows[at], sizeof row);
        row.start = std::exchange(particles_, particles_ + row.particles);
        std::memcpy(&rows[at], &row, sizeof row);
        double& most = most_particles_.at(static_cast<std::size_t>(row.process) - 1);
        most = std::max(most, row.particles);
        unit_weight_ = std::min(unit_weight_, std::abs(row.weight));
    }
    events_ += count;
    file_->append_rows("events", std::as_bytes(std::span(rows)));
    file_->append_rows("particles", std::as_bytes(std::span(block).subspan(rows.size())));
}

/// Readers add up the column "unitWeight", so each process has its share of the weight of an unweighted event.
void Lheh5Writer::add_process_table() {
    constexpr int not_at_nlo = -1;
    double total = 0;
    for (const RunRecord::Process& process : processes_) total += std::abs(process.cross_section);
    add_table("procInfo", {"procId", "npLO", "npNLO", "xSection", "error", "unitWeight"});
    for (std::size_t i = 0; i < processes_.size(); ++i) {
        const auto& [cross_section, error, number] = processes_[i];
        const std::array row = doubles(number, most_particles_[i], not_at_nlo, cross_section, error,
                                       unit_weight_ * std::abs(cross_section) / total);
        file_->append_rows("procInfo", std::as_bytes(std::span(row)));
    }
}

void Lheh5Writer::finish() {
    add_process_table();
    // For n events, Sherpa and Pythia read n times the greatest "npLO" rows, however many of them the events fill.
    file_->pad_table("particles", events_ * static_cast<std::size_t>(std::ranges::max(most_particles_)));
    file_->close();
}

}  // namespace hemera
