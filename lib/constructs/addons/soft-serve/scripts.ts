// Both run in the server's container. They read only these variables: KEYS, a folder with the keys from Terraform;
// SCRATCH, a folder that ends with the pod; ADMIN_KEYS; REPOSITORY; ACCESS; and the server's own settings.

/**
 * Starts the server with one more admin key, for set-up. It stays on the volume, because the server takes its admins
 * from the settings only once. ssh gets a copy, because Kubernetes makes the volume's files readable by the group.
 */
export const START = `set -eu
key="$SOFT_SERVE_DATA_PATH/setup_key"
[ -f "$key" ] || ssh-keygen -q -t ed25519 -N '' -f "$key"
rm -f "$SCRATCH/setup" "$SCRATCH/granted"
(umask 077 && cat "$key" > "$SCRATCH/setup")
SOFT_SERVE_INITIAL_ADMIN_KEYS="$ADMIN_KEYS
$(cat "$key.pub")" exec soft serve
`;

/**
 * The readiness probe. It creates the repository and lets the engine's key read it, so the server is ready only when
 * that is done, and the kubelet does the retrying. It acts again when the key is rotated.
 */
export const SET_UP = `set -eu
cmp -s "$KEYS/engine.pub" "$SCRATCH/granted" && exit
echo "server $(cat "$KEYS/host.pub")" > "$SCRATCH/known_hosts"
admin() {
  ssh -F none -n -i "$SCRATCH/setup" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=yes \\
    -o HostKeyAlias=server -o UserKnownHostsFile="$SCRATCH/known_hosts" -p "\${SOFT_SERVE_SSH_LISTEN_ADDR##*:}" 127.0.0.1 "$@"
}
key=$(cat "$KEYS/engine.pub")
echo "$ADMIN_KEYS" | while read -r added; do admin user add-pubkey admin "$added" || true; done
admin repo private "$REPOSITORY" true || admin repo create "$REPOSITORY" --private
admin user delete gitops || true
admin user create gitops --key "'$key'"
admin repo collab add "$REPOSITORY" gitops "$ACCESS"
cp "$KEYS/engine.pub" "$SCRATCH/granted"
`;
