#include "jobs/generate/gridpack_content.hpp"

#include <set>

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "input/card/card_writer.hpp"
#include "physics/collider/beam_choice.hpp"
#include "physics/collider/decay_choice.hpp"
#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// Both scripts take the gridpack's own libraries and PDF sets, and the CPU, whatever the node has.
constexpr std::string_view script_frame = R"sh(#!/bin/sh
# {description}
set -eu
{arguments}
if [ $# -lt 2 ]; then
    echo "Usage: $0 {usage}" >&2
    exit 2
fi
pack=$(dirname "$(readlink -f "$0")")
unset LHAPDF_DATA_PATH
export HEMERA_MPI=0 LD_LIBRARY_PATH="$pack/lib"
exec "$pack/bin/hemera" generate "$pack" --events "$1" --seed "$2" --threads "$threads" \
    --backend cpu --precision {precision} -o {output}
)sh";

struct Script {
    std::string_view name;
    std::string_view description;
    std::string_view usage;
    /// Sets the variable `threads`, and leaves the number of events and the seed as the first two arguments.
    std::string_view arguments;
    std::string_view output;
};

constexpr std::array scripts{
    Script{.name = "run.sh",
           .description = "Writes events.lhe.gz in the working folder. MadGraph's third argument is ignored.",
           .usage = "[-p THREADS] EVENTS SEED",
           .arguments = "threads=1\nif [ $# -ge 2 ] && [ \"$1\" = -p ]; then\n    threads=$2\n    shift 2\nfi",
           .output = "events.lhe.gz"},
    Script{.name = "runcmsgrid.sh",
           .description = "Writes cmsgrid_final.lhe in the working folder. Arguments after the third are ignored.",
           .usage = "EVENTS SEED [THREADS]",
           .arguments = "threads=${3:-1}",
           .output = "cmsgrid_final.lhe"}};

/// Copies what a link leads to, since the gridpack must stand alone.
void copy_into(const fs::path& file, const fs::path& folder) {
    throw_if_interrupted();
    fs::create_directories(folder);
    fs::copy_file(file, folder / file.filename(), fs::copy_options::skip_existing);
}

/// Runs a program, and returns its standard output.
std::string output_of(const std::vector<std::string>& command) {
    const ScratchFolder scratch;
    if (!run_program(command, scratch.path() / "output", scratch.path() / "messages")) {
        throw std::runtime_error(fmt::format("{} failed in making the gridpack: {}", command[0],
                                             trimmed(bytes_of(scratch.path() / "messages"))));
    }
    return bytes_of(scratch.path() / "output");
}

}  // namespace

void write_file(const fs::path& path, std::string_view content) {
    PendingFile file(path);
    file.write(content);
    file.commit();
}

void copy_program(const fs::path& pack) {
    const fs::path program = installation_folder() / in_gridpack::program;
    copy_into(program, (pack / in_gridpack::program).parent_path());
    // ldd prints a line such as "libz.so.1 => /usr/lib/libz.so.1 (0x00007f)" for each library.
    for (const std::string listed = output_of({"ldd", program}); const std::string_view line : lines_of(listed)) {
        const std::size_t arrow = line.find(" => ");
        if (arrow == std::string_view::npos) continue;
        const fs::path library = line.substr(0, line.rfind(" (0x")).substr(arrow + 4);
        const std::string name = library.filename();
        if (!is_among(name.substr(0, name.find('.')), "libc libm libdl librt libpthread") && !name.starts_with("ld-"))
            copy_into(library, pack / "lib");
    }
    fs::create_directories(pack / in_gridpack::pdfs);
}

std::string copy_models(const Card& card, std::string card_text, const fs::path& pack) {
    std::set<std::string> folders;
    for (const ModelChoice& model : {card.model, card.decays ? card.decays->model.value_or(card.model) : card.model}) {
        folders.insert(model.additions.begin(), model.additions.end());
        if (fs::path(model.name).is_absolute()) folders.insert(model.name);
    }
    for (const std::string& folder : folders) {
        const std::string inside = model_in_gridpack(folder);
        if (fs::exists(pack / inside))
            throw InputError("two of the model's folders are named '{}'. Rename one.",
                             fs::path(folder).filename().string());
        for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
            const fs::path extension = entry.path().extension();
            if (entry.is_regular_file() && (extension == ".py" || extension == ".dat"))
                copy_into(entry.path(), pack / inside);
        }
        const std::string quoted = nlohmann::json(folder).dump();
        for (std::size_t at = 0; (at = card_text.find(quoted, at)) != std::string::npos;)
            card_text.replace(at, quoted.size(), nlohmann::json(inside).dump());
    }
    return card_text;
}

void copy_pdfs(const Card& card, const std::vector<fs::path>& pdf_folders, const fs::path& pack) {
    std::vector<std::string> names = card.weights.pdfs;
    for (const std::string& name : card.pdfs) {
        if (is_pdf_set(name)) names.push_back(name.find('/') == std::string::npos ? name + "/0" : name);
    }
    std::string index;
    for (const std::string& name : names) {
        const auto [set, only_member] = PdfName(name);
        const PdfSetInfo info = pdf_set_info(set, pdf_folders);
        const fs::path copy = pack / in_gridpack::pdfs / set;
        copy_into(info.folder / (set + ".info"), copy);
        const int first = only_member.value_or(0);
        for (int member = first; member < (only_member ? first + 1 : static_cast<int>(info.members)); ++member)
            copy_into(info.folder / fmt::format("{}_{:04}.dat", set, member), copy);
        if (const int id = read_pdf(name, pdf_folders).lhapdf_id; id != 0)
            index += fmt::format("{} {} 1\n", id - first, set);
    }
    write_file(pack / in_gridpack::pdfs / "pdfsets.index", index);
}

void write_scripts(const fs::path& pack, Precision precision) {
    using namespace fmt::literals;
    for (const auto& [name, description, usage, arguments, output] : scripts) {
        write_file(pack / name,
                   fmt::format(script_frame, "description"_a = description, "usage"_a = usage,
                               "arguments"_a = arguments, "precision"_a = name_of(precision), "output"_a = output));
        fs::permissions(pack / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                        fs::perm_options::add);
    }
}

void write_archive(const fs::path& folder, const fs::path& archive) {
    const fs::path unfinished = fs::absolute(folder).parent_path() / ("unfinished-" + archive.filename().string());
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
    std::vector<std::string> command{"tar",  "--force-local", "--owner=0", "--group=0",
                                     "-caf", unfinished,      "-C",        fs::absolute(folder)};
    command.insert(command.end(), names.begin(), names.end());
    output_of(command);
    PendingFile file(archive);
    file.write_content_of(FileDescriptor(open(unfinished.c_str(), O_RDONLY | O_CLOEXEC)));
    file.commit();
}

}  // namespace hemera
