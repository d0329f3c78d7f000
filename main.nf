#!/usr/bin/env nextflow

include { BETAMEND_STUDY                     } from './workflows/betamend'
include { checkParameters ; helpText ; isSet } from './subworkflows/local/utils_pipeline/parameters'
include { studyFrom                          } from './subworkflows/local/utils_pipeline/parameters'
include { checkOutdir ; publish              } from './subworkflows/local/utils_pipeline/publish'
include { inputsOf ; defaultOutdir           } from './subworkflows/local/utils_pipeline/publish'
include { PIPELINE_INFO                      } from './subworkflows/local/utils_pipeline'

workflow {
    if (isSet(params.help)) {
        log.info(helpText())
        exit(0)
    }
    checkParameters(params)
    def study = studyFrom(params)
    def outdir = params.outdir == null ? defaultOutdir(study) : file(params.outdir.toString(), glob: false)
    checkOutdir(outdir, study.values().flatten())

    BETAMEND_STUDY(
        channel.of([[id: 'study'], study]),
        params.methods.toString(),
        params.batch_size.toString().toInteger(),
        !isSet(params.no_tables),
    )
    PIPELINE_INFO(BETAMEND_STUDY.out.versions, inputsOf(study))

    BETAMEND_STUDY.out.results
        .join(BETAMEND_STUDY.out.failures)
        .combine(PIPELINE_INFO.out)
        .subscribe { _meta, results, failures, info ->
            publish(results + info, outdir, params.publish_dir_mode.toString())
            if (failures) {
                error("${failures.join('; ')}. All other results are in ${outdir.toUriString()}")
            }
            log.info("Finished; open ${outdir.resolve('report.html').toUriString()}")
        }
}
