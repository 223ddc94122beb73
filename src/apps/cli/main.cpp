// The program `hemera`. It runs one command, prints the result, and turns exceptions into a message and an exit status.
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include <fmt/ranges.h>
#include <malloc.h>

#include "apps/cli/arguments.hpp"
#include "apps/cli/console.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/memory.hpp"

namespace hemera::cli {

namespace {

void print_error(const std::string& message) {
    static_cast<void>(std::fprintf(stderr, "hemera: %s\n", message.c_str()));
}

/// Returns the message and the exit status for the exception that is being handled.
std::pair<std::string, int> current_failure() {
    try {
        throw;
    } catch (const InputError& error) {
        return {error.what(), bad_input_status};
    } catch (const Interrupted&) {
        return {"interrupted; no output was written", failure_status};
    } catch (const std::exception& error) {
        return {is_lack_of_memory(error) ? MemoryExhausted::message : error.what(), failure_status};
    }
}

/// The summary goes to standard output, unless an output file goes there: then it goes to standard error.
///
/// Outputs such as /dev/fd/3 are checked here, before the program opens any file. Later, a descriptor of that number
/// might be one of the program's own.
std::FILE* stream_for_summary(const commands::Options& options) {
    std::FILE* place = stdout;
    for (const auto& output : {options.output, options.plot, options.toy_events, options.save_grid, options.tracks.hits,
                               options.tracks.vertices, options.tracks.doublets, options.tracks.counts}) {
        if (!output || !is_stream(*output)) continue;
        require_writable(*output);
        if (is_standard_output(*output)) place = stderr;
    }
    return place;
}

void end_shared_work(Ranks& ranks, Reporter& reporter) {
    ranks.dismiss_others([](const Ranks::Message&) {});
    if (!ranks.lost_ranks().empty()) {
        reporter.note(
            fmt::format("Warning: rank(s) {} stopped answering, and the others did their work. The results are "
                        "complete, but MPI now reports an abort.",
                        fmt::join(ranks.lost_ranks(), ", ")));
    }
    // Open MPI 5.0 moves the start of a long line to standard error if it reads a note meanwhile. So the notes go
    // first.
    if (ranks.is_leader() && ranks.size() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

int run_on_all_ranks(const Request& request) {
    std::FILE* const summary = stream_for_summary(request.options);
    Ranks ranks(join_mpi_job());
    try {
        Console console(ranks.is_leader() ? Console::Mode::speaking : Console::Mode::silent);
        if (const std::string warning = warning_of_separate_tasks(); ranks.size() == 1 && !warning.empty())
            console.note(warning);
        const auto [json, text, failure] = request.command(request.options, ranks, console);
        console.clear();
        end_shared_work(ranks, console);
        if (!json.empty()) fmt::print(summary, "{}", request.options.json ? json + "\n" : text);
        if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
        if (!failure.empty()) throw std::runtime_error(failure);
        ranks.leave();
        return 0;
    } catch (const std::exception&) {
        const auto [message, status] = current_failure();
        return ranks.leave_after_failure(status, message, print_error);
    }
}

/// The time at which the first SIGINT or SIGTERM arrived. It is 0 until then.
std::atomic<std::time_t> time_of_first_signal{0};

/// The first signal asks the job to stop, which removes its unfinished files. In case that hangs, a second signal more
/// than two seconds later ends the program at once.
void stop_cleanly_on_signals() {
    struct sigaction action{};
    action.sa_handler = [](int) {
        const std::time_t now = std::time(nullptr);
        if (std::time_t earlier = 0; !time_of_first_signal.compare_exchange_strong(earlier, now) && now > earlier + 2)
            std::_Exit(failure_status);
    };
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
    // With this signal ignored, a file that outgrows its size limit gives a write error, as a full disk does.
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

/// Memory may also run out in a destructor or in one of oneTBB's threads, where no handler can catch the exception. The
/// user then still gets the usual message.
void explain_fatal_lack_of_memory() {
    static const std::terminate_handler usual = std::get_terminate();
    std::set_terminate([] {
        try {
            if (std::current_exception()) throw;
        } catch (const std::exception& error) {
            if (!is_lack_of_memory(error)) usual();
            static_cast<void>(std::fprintf(stderr, "hemera: %s\n", MemoryExhausted::message));
            std::_Exit(failure_status);
        }
        usual();
    });
}

/// Tells malloc to keep freed memory. Otherwise each work item would return a few megabytes to the system, and the next
/// item would pay for the page faults again.
void keep_freed_memory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

}  // namespace

}  // namespace hemera::cli

int main(int argc, char** argv) {
    using namespace hemera::cli;
    stop_cleanly_on_signals();
    explain_fatal_lack_of_memory();
    keep_freed_memory();
    const hemera::StopCheck has_signal = [] { return time_of_first_signal != 0; };
    const hemera::InterruptScope scope(&has_signal);
    try {
        const Request request = parse_arguments(argc, argv);
        return request.command != nullptr ? run_on_all_ranks(request) : request.status;
    } catch (const std::exception&) {
        const auto [message, status] = current_failure();
        print_error(message);
        return status;
    }
}
