# Takes RSpec's results to Ensembra, as lines of JSON in the folder of this file.

# It listens inside RSpec's own reporter, since one more formatter would replace the default one.
# It loads no library, since Bundler may later want another version of it.
module EnsembraReporter
  REPORT = File.open(File.join(__dir__, "#{Time.now.to_i}000000000-#{Process.pid}.jsonl"), "ab")
  REPORT.sync = true
  FOLDER = Dir.pwd
  CONFIGURATION = RSpec.configuration # a test may run examples of its own under another
  OUTCOMES = { passed: "passed", failed: "failed", pending: "skipped" }.freeze

  class << self
    def take(event, notification)
      case event
      when :start then @left = notification.count
      when :example_finished then add_example(notification.example)
      when :message then add_error(notification.message.to_s)
      when :close then finish
      end
    end

    def write(key, value)
      REPORT.write(%({"#{key}": #{value}}\n))
    end

    private

    def add_example(example)
      @left -= 1
      result = example.execution_result
      message = result.exception ? result.exception.message.to_s.scrub.split.join(" ") : ""
      add(file_of(example), numbered_title_of(example), OUTCOMES.fetch(result.status), message)
    end

    def file_of(example)
      example.metadata[:rerun_file_path] || example.file_path
    end

    # What RSpec makes up for an example without a title depends on how far that came.
    def title_of(example)
      group = example.example_group
      [group.metadata[:full_description], *example.metadata[:description_args]].join(" ")
    end

    # The namesakes of a file are numbered as they are written, since they may run in any order.
    def numbered_title_of(example)
      @namesakes ||= RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:examples)
                          .group_by { |other| [file_of(other), title_of(other)] }
      title = title_of(example)
      place = @namesakes.fetch([file_of(example), title], []).index(example).to_i
      place.zero? ? title : "#{title} ##{place + 1}"
    end

    def add_error(text)
      found = text.scrub.match(/An error occurred (?:while loading (.+?)|(.+?))\.(?: - .*)?$/)
      return unless found

      @has_named_an_error = true
      add(found[1], found[2], "failed", found.post_match.split.join(" "))
    end

    def finish
      if RSpec.world.non_example_failure && !@has_named_an_error
        add(".rspec", "", "failed", "") # a file that it requires, which is loaded before this one
      end
      write("is_complete", @left == 0 && !RSpec.world.wants_to_quit)
    end

    def add(file, title, outcome, message)
      fields = [file && File.expand_path(file, FOLDER), title, outcome, message]
      write("case", "[#{fields.map { |field| quoted(field.to_s) }.join(", ")}]")
    end

    def quoted(text)
      plain = text.dup.force_encoding("UTF-8").scrub
      %("#{plain.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}")
    end
  end

  def notify(event, notification)
    EnsembraReporter.take(event, notification) if @configuration.equal?(CONFIGURATION)
    super
  end
end

# The tests, and an RSpec that they start, get the options that the user would give them.
ENV["SPEC_OPTS"] = ENV["SPEC_OPTS"].to_s.sub(/\A--require .*?rspec_reporter\.rb'? ?/, "")
ENV.delete("SPEC_OPTS") if ENV["SPEC_OPTS"].empty?
EnsembraReporter.write("runner", '"rspec"')
RSpec::Core::Reporter.prepend(EnsembraReporter)
