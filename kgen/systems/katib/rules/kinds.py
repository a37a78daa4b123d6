"""A Job's fields as Katib 0.19 knows them, down to the levels where people write by hand. See shape.py for the form."""

from __future__ import annotations

from typing import Any


def _all(shape: Any, keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys.split(), shape)


# `object` is what the rules for pods already judge.
CONTAINER = {
    **_all(object, "name image"),
    **_all(list, "command args ports envFrom resizePolicy restartPolicyRules volumeDevices"),
    **_all(str, "workingDir restartPolicy terminationMessagePath terminationMessagePolicy imagePullPolicy"),
    **_all(dict, "livenessProbe readinessProbe startupProbe lifecycle securityContext"),
    **_all(bool, "stdin stdinOnce tty"),
    "env": [{"name": object, "value": object, "valueFrom": dict}],
    "resources": {"requests": dict, "limits": dict, "claims": list},
    "volumeMounts": [
        _all(str, "name mountPath subPath subPathExpr mountPropagation recursiveReadOnly") | {"readOnly": bool}
    ],
}
_POD = {
    **_all([CONTAINER], "containers initContainers"),
    **_all(list, "volumes ephemeralContainers imagePullSecrets hostAliases readinessGates"),
    **_all(list, "topologySpreadConstraints schedulingGates resourceClaims"),
    **_all(str, "restartPolicy dnsPolicy serviceAccountName serviceAccount nodeName hostname subdomain schedulerName"),
    **_all(str, "priorityClassName runtimeClassName preemptionPolicy hostnameOverride"),
    **_all(dict, "os nodeSelector securityContext affinity dnsConfig overhead resources"),
    **_all(int, "terminationGracePeriodSeconds activeDeadlineSeconds priority"),
    **_all(bool, "automountServiceAccountToken hostNetwork hostPID hostIPC hostUsers shareProcessNamespace"),
    **_all(bool, "enableServiceLinks setHostnameAsFQDN"),
    "tolerations": [_all(object, "key operator value effect tolerationSeconds")],
}
JOB = {
    **_all(str, "apiVersion kind"),
    **_all(dict, "metadata status"),
    "spec": {
        **_all(int, "parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex"),
        **_all(int, "maxFailedIndexes ttlSecondsAfterFinished"),
        **_all(dict, "podFailurePolicy successPolicy selector"),
        **_all(str, "completionMode podReplacementPolicy managedBy"),
        **_all(bool, "manualSelector suspend"),
        "template": {"metadata": dict, "spec": _POD},
    },
}
