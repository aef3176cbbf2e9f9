-- Has wrk end with one line: requests, seconds, the 99th percentile in seconds, and failures.
function done(summary, latency)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("%d %f %f %d", summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e6, failures))
end
