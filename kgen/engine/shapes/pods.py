"""Kubernetes' Job, pod and container, down to the levels where people write by hand."""

from kgen.engine.shapes import alike

# `object` is what the rules for pods already judge.
CONTAINER = {
    **alike(object, "name image"),
    **alike(list, "command args ports envFrom resizePolicy restartPolicyRules volumeDevices"),
    **alike(str, "workingDir restartPolicy terminationMessagePath terminationMessagePolicy imagePullPolicy"),
    **alike(dict, "livenessProbe readinessProbe startupProbe lifecycle securityContext"),
    **alike(bool, "stdin stdinOnce tty"),
    "env": [{"name": object, "value": object, "valueFrom": dict}],
    "resources": {"requests": dict, "limits": dict, "claims": list},
    "volumeMounts": [
        alike(str, "name mountPath subPath subPathExpr mountPropagation recursiveReadOnly") | {"readOnly": bool}
    ],
}
POD = {
    **alike([CONTAINER], "containers initContainers"),
    **alike(list, "volumes ephemeralContainers imagePullSecrets hostAliases readinessGates"),
    **alike(list, "topologySpreadConstraints schedulingGates resourceClaims"),
    **alike(str, "restartPolicy dnsPolicy serviceAccountName serviceAccount nodeName hostname subdomain schedulerName"),
    **alike(str, "priorityClassName runtimeClassName preemptionPolicy hostnameOverride"),
    **alike(dict, "os nodeSelector securityContext affinity dnsConfig overhead resources"),
    **alike(int, "terminationGracePeriodSeconds activeDeadlineSeconds priority"),
    **alike(bool, "automountServiceAccountToken hostNetwork hostPID hostIPC hostUsers shareProcessNamespace"),
    **alike(bool, "enableServiceLinks setHostnameAsFQDN"),
    "tolerations": [alike(object, "key operator value effect tolerationSeconds")],
}
JOB = {
    **alike(str, "apiVersion kind"),
    **alike(dict, "metadata status"),
    "spec": {
        **alike(int, "parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex"),
        **alike(int, "maxFailedIndexes ttlSecondsAfterFinished"),
        **alike(dict, "podFailurePolicy successPolicy selector"),
        **alike(str, "completionMode podReplacementPolicy managedBy"),
        **alike(bool, "manualSelector suspend"),
        "template": {"metadata": dict, "spec": POD},
    },
}
