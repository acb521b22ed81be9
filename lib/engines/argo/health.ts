/** Marks the root Application, which contains itself and must not wait for itself. */
export const ROOT_LABEL = 'keelson/root';

const PATIENCE_SECONDS = 600;

/**
 * Argo CD has no health check for Applications, so without this one sync waves do not wait. It also rejects a status
 * that belongs to an earlier spec. A child that is stuck turns Degraded: the root's sync then fails and is retried with
 * the newest commit, where it would otherwise wait for ever and hold up the commit with the fix.
 */
export const APPLICATION_HEALTH = `local os = require("os")
local FAILURES = { ComparisonError = true, InvalidSpecError = true, SyncError = true, UnknownError = true }
local function verdict(status, message)
  return { status = status, message = message }
end
local function waiting(since, message)
  -- Given a time, os.date formats it as local time, so it is given the time at which local clocks show UTC.
  local limit = os.date("%Y-%m-%dT%H:%M:%SZ", os.time(os.date("!*t")) - ${PATIENCE_SECONDS})
  if since ~= nil and since < limit then
    return verdict("Degraded", message .. " since " .. since)
  end
  return verdict("Progressing", message)
end
local function fingerprint(owner)
  local parts = {}
  for _, source in ipairs(owner.sources or { owner.source }) do
    for _, field in ipairs({ "repoURL", "path", "chart", "targetRevision" }) do
      table.insert(parts, source[field] or "")
    end
    table.insert(parts, source.helm and source.helm.values or "")
  end
  return table.concat(parts, "|")
end

if obj.metadata.labels ~= nil and obj.metadata.labels["${ROOT_LABEL}"] == "true" then
  return verdict("Healthy", "")
end
local status = obj.status or {}
local sync, health, operation = status.sync or {}, status.health or {}, status.operationState or {}
if fingerprint(sync.comparedTo or {}) ~= fingerprint(obj.spec) then
  return verdict("Progressing", "Not yet compared with its present sources")
end
if operation.phase == "Running" or operation.phase == "Terminating" then
  return waiting(operation.startedAt, "Syncing")
end
if obj.operation ~= nil then
  return verdict("Progressing", "About to sync")
end
for _, condition in ipairs(status.conditions or {}) do
  if FAILURES[condition.type] and sync.status ~= "Synced" then
    return verdict("Degraded", condition.message)
  end
end
local automated = obj.spec.syncPolicy and obj.spec.syncPolicy.automated
local awaitsPerson = (not automated or automated.enabled == false) and operation.phase == "Succeeded"
local onlyLeftovers = sync.status == "OutOfSync" and status.resources ~= nil
for _, resource in ipairs(status.resources or {}) do
  if resource.status == "OutOfSync" and not resource.requiresPruning then
    onlyLeftovers = false
  end
end
if sync.status ~= "Synced" and not awaitsPerson and not onlyLeftovers then
  return waiting(operation.finishedAt == nil and health.lastTransitionTime or nil, "Not synced")
end
if health.status == "Healthy" or health.status == "Suspended" then
  return verdict("Healthy", "")
end
-- Degraded waits too: Argo CD calls a CRD that for the moment between its creation and its first status.
return waiting(health.lastTransitionTime, health.status or "No health yet")
`;

/** Without it, a unit would count as healthy before the operator has made its Secret, or when it cannot. */
export const SOPS_SECRET_HEALTH = `local message = obj.status and obj.status.message
if message == nil then
  return { status = "Progressing", message = "Not yet decrypted" }
end
return { status = message == "Healthy" and "Healthy" or "Degraded", message = message }
`;
