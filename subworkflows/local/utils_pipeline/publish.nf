// Results are published as `betamend run` writes them: all at once, replacing only the files in a hidden list.
// publishDir would mix two runs' results and overwrite a user's files, and stops copying when a run fails.

// Another study's results are replaced only in a folder that the user has named.
def defaultOutdir(study) {
    def outdir = file('results')
    def earlier = outdir.resolve('pipeline_info/inputs.txt')
    if (listedIn(outdir) && !(earlier.exists() && earlier.text == inputsOf(study))) {
        error("${outdir.toUriString()} holds results that may be another study's. Choose a folder with --outdir; `--outdir results` replaces them")
    }
    return outdir
}

def inputsOf(study) {
    return [study.input, study.meth, study.unmeth].flatten().findAll { path -> path != null }.collect { path -> "${path.toUriString()}\n" }.join()
}

// Refuses before any task what `publish` would refuse after the last.
def checkOutdir(outdir, inputs) {
    if (outdir.isFile()) {
        error("--outdir ${outdir.toUriString()} is a file; give a folder")
    }
    def earlier = listedIn(outdir).collect { name -> outdir.resolve(name) }.findAll { path -> path.exists() }
    def real_inputs = inputs.findAll { input -> input instanceof Path && input.scheme == outdir.scheme }.collect { input -> input.toRealPath() }
    def reused = earlier.find { path -> path.toRealPath() in real_inputs }
    if (reused) {
        error("${reused.toUriString()} is an input, but also a result that this run would replace; choose another --outdir")
    }
    if (workflow.stubRun && earlier.any { path -> path.name == 'report.html' && path.size() > 0 }) {
        error("A stub run would replace the results in ${outdir.toUriString()} with empty files; choose another --outdir")
    }
    refuseForeign(outdir, ['samples.tsv', 'report.html', 'matrices/raw.h5ad', 'evaluation/summary.tsv'])
}

// Takes a map of names to files.
def publish(results, outdir, mode) {
    refuseForeign(outdir, results.keySet())
    def staging = outdir.resolve(".betamend.${workflow.sessionId.toString().take(8)}.partial")
    staging.deleteDir()
    results.each { name, path ->
        def staged = staging.resolve(name)
        staged.parent.mkdirs()
        outdir.resolve(name).parent.mkdirs()
        mode.toLowerCase() == 'link' ? path.mklink(staged, hard: true) : path.copyTo(staged)
    }

    def earlier = listedIn(outdir)
    writeList(outdir, earlier + results.keySet())
    earlier.each { name -> outdir.resolve(name).delete() }
    results.each { name, _path -> staging.resolve(name).moveTo(outdir.resolve(name)) }
    writeList(outdir, results.keySet())

    staging.deleteDir()
    earlier
        .collect { name -> outdir.resolve(name).parent }
        .unique()
        .each { folder -> folder.list()?.size() == 0 && folder.delete() }
}

def refuseForeign(outdir, names) {
    def foreign = (names - listedIn(outdir)).findAll { name -> outdir.resolve(name).exists() }
    if (foreign) {
        error("${outdir.toUriString()} holds ${foreign.join(', ')}, which betamend did not write. Move that away or choose another --outdir, and add -resume")
    }
}

def listedIn(outdir) {
    def listing = outdir.resolve('.betamend.files')
    return listing.exists() ? listing.readLines().findAll { name -> name && !name.startsWith('/') && !name.tokenize('/').contains('..') } : []
}

def writeList(outdir, names) {
    outdir.resolve('.betamend.files').text = names.toUnique().toSorted().collect { name -> "${name}\n" }.join()
}
