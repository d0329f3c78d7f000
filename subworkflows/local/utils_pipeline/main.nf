// What the tasks ran with and what they said, as files for pipeline_info/.
workflow PIPELINE_INFO {
    take:
    ch_versions // channel: each task's versions.yml
    inputs // string: the study's input paths, a line each

    main:
    ch_software = ch_versions
        .map { versions -> versions.text }
        .mix(channel.of("Workflow:\n  betamend: \"${workflow.manifest.version}\"\n  Nextflow: \"${nextflow.version}\"\n".toString()))
        .unique()
        .collectFile(name: 'software_versions.yml', sort: true)

    // Nextflow shows a task's messages only if it fails, and no warning may pass unseen.
    ch_messages = ch_versions.flatMap { versions -> versions.resolveSibling('.command.err').readLines() }.unique()
    ch_messages.filter(~/\S+: warning: .*/).take(20).subscribe { warning -> log.warn(warning.replaceFirst(' warning:', '')) }

    emit:
    ch_software
        .mix(ch_messages.collectFile(name: 'messages.txt', newLine: true, sort: true))
        .mix(channel.of(inputs).collectFile(name: 'inputs.txt'))
        .reduce([:]) { info, path -> info + [('pipeline_info/' + path.name): path] }
}
